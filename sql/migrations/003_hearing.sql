-- As conditions.revision, for the tools that keep records of their own.
CREATE TABLE tool_revisions (
    name VARCHAR PRIMARY KEY,
    revision UUID NOT NULL
);

-- A hearing examination is a consultation of the condition 'hearing', with its measurements as
-- entries. A label is never updated: an expert's next one for that examination supersedes it.
CREATE TABLE hearing_labels (
    consultation BIGINT NOT NULL,
    expert VARCHAR NOT NULL,
    origin VARCHAR NOT NULL CHECK (origin IN ('import', 'app')),
    recorded_at TIMESTAMP NOT NULL,
    CA1 DOUBLE, CA2 DOUBLE, CA3 DOUBLE, CA4 DOUBLE, CU1 DOUBLE, CU2 DOUBLE,
    CB DOUBLE, CN DOUBLE, CC DOUBLE, CE DOUBLE,
    finding_normal BOOLEAN,
    finding_high_frequency BOOLEAN,
    finding_low_frequency BOOLEAN,
    finding_mid_frequency BOOLEAN,
    finding_broadband BOOLEAN,
    finding_conductive BOOLEAN,
    finding_central BOOLEAN,
    finding_recruitment BOOLEAN,
    finding_fluctuating BOOLEAN,
    treatment_none BOOLEAN,
    treatment_open_aid BOOLEAN,
    treatment_closed_aid BOOLEAN,
    treatment_high_power_aid BOOLEAN,
    treatment_cochlear_implant BOOLEAN,
    treatment_electroacoustic BOOLEAN,
    treatment_bone_anchored BOOLEAN,
    treatment_middle_ear_implant BOOLEAN,
    treatment_other BOOLEAN,
    used_in_study BOOLEAN,
    -- The JSON of the model's output, as the expert saw it.
    shown VARCHAR
);

-- CAFPAs that were predicted elsewhere.
CREATE TABLE hearing_predictions (
    consultation BIGINT NOT NULL,
    model VARCHAR NOT NULL,
    CA1 DOUBLE, CA2 DOUBLE, CA3 DOUBLE, CA4 DOUBLE, CU1 DOUBLE, CU2 DOUBLE,
    CB DOUBLE, CN DOUBLE, CC DOUBLE, CE DOUBLE
);

CREATE VIEW current_hearing_labels AS
SELECT consultations.patient, consultations.date, hearing_labels.*
FROM hearing_labels
JOIN consultations ON consultations.id = hearing_labels.consultation
QUALIFY row_number() OVER (PARTITION BY consultation, expert ORDER BY recorded_at DESC) = 1;

-- Each label in the five comparison sets: false for the first category, true for the second,
-- and NULL where it is ticked for both or for neither.
CREATE VIEW hearing_comparisons AS
WITH sides AS (
    SELECT
        *,
        true IN (
            finding_high_frequency, finding_low_frequency, finding_mid_frequency,
            finding_broadband, finding_conductive, finding_central, finding_recruitment,
            finding_fluctuating
        ) IS TRUE AS any_loss,
        true IN (
            treatment_open_aid, treatment_closed_aid, treatment_high_power_aid,
            treatment_cochlear_implant, treatment_electroacoustic, treatment_bone_anchored,
            treatment_middle_ear_implant
        ) IS TRUE AS any_device,
        true IN (treatment_open_aid, treatment_closed_aid, treatment_high_power_aid) IS TRUE AS any_aid
    FROM current_hearing_labels
)
SELECT
    * EXCLUDE (any_loss, any_device, any_aid),
    nullif(any_loss, finding_normal IS TRUE) AS impaired,
    if(finding_high_frequency, finding_conductive, NULL) AS conductive,
    if(finding_high_frequency, finding_recruitment, NULL) AS recruitment,
    nullif(any_device, treatment_none IS TRUE) AS device,
    nullif(treatment_cochlear_implant IS TRUE, any_aid) AS implant
FROM sides;
