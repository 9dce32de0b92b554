-- One row per outcome as it was recorded, beside the patient as they were when the option was chosen.
SELECT
    patient, date, site, option, stop_date, stop_reason,
    entry.field AS aspect, entry.number, entry.text, {attributes}
FROM {consultations} AS visit
JOIN (
    SELECT patient AS "@patient", date AS "@date", field, number, text
    FROM main.patient_entries
    WHERE condition = {name} AND field IN ({aspects})
) AS entry ON "@patient" = patient AND "@date" IS NOT DISTINCT FROM date
