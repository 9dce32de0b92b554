-- One row per value that the import replaced and that nobody has touched in the app since.
CREATE OR REPLACE TEMPORARY TABLE restored AS
SELECT replaced.*
FROM corrections AS replaced
ANTI JOIN entries USING (consultation, field)
ANTI JOIN (FROM corrections WHERE replaced_at > $moment) AS later USING (consultation, field)
WHERE replaced.replaced_at = $moment
    AND replaced.consultation IN (
        SELECT id FROM consultations WHERE condition = $condition
        UNION SELECT id FROM removed_consultations WHERE condition = $condition
    );
