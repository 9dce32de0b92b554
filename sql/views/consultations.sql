-- One row per consultation, with a column per field of the condition.
SELECT patient, date, {fields}
FROM (
    SELECT patient, date, list(field) AS fields, list(number) AS numbers, list(text) AS texts
    FROM main.consultations
    LEFT JOIN main.entries ON consultation = id
    WHERE condition = {name}
    GROUP BY id, patient, date
) AS "@"
