-- No foreign keys: DuckDB cannot delete a child and its parent in one transaction.
-- A table about patients has the column `consultation`, or the columns `condition` and `patient`.
-- Erasure finds its rows by those, and refuses to run while a table has neither.

CREATE TABLE migrations (
    version INTEGER PRIMARY KEY,
    applied_at TIMESTAMP NOT NULL
);

-- `revision` changes with every write to the condition's data; caches are keyed on it.
CREATE TABLE conditions (
    name VARCHAR PRIMARY KEY,
    source VARCHAR NOT NULL,
    revision UUID NOT NULL DEFAULT uuid()
);

CREATE SEQUENCE consultation_ids;

CREATE TABLE consultations (
    id BIGINT NOT NULL DEFAULT nextval('consultation_ids'),
    condition VARCHAR NOT NULL,
    patient VARCHAR NOT NULL,
    date DATE
);

-- One known value of a consultation, in `number` or `text` by its type. Unknown has no row.
CREATE TABLE entries (
    consultation BIGINT NOT NULL,
    field VARCHAR NOT NULL,
    number DOUBLE,
    text VARCHAR,
    origin VARCHAR NOT NULL CHECK (origin IN ('import', 'app')),
    recorded_at TIMESTAMP NOT NULL,
    CHECK ((number IS NULL) <> (text IS NULL))
);

-- A value that was replaced or cleared, as it stood.
CREATE TABLE corrections (
    consultation BIGINT NOT NULL,
    field VARCHAR NOT NULL,
    number DOUBLE,
    text VARCHAR,
    origin VARCHAR NOT NULL,
    recorded_at TIMESTAMP NOT NULL,
    replaced_at TIMESTAMP NOT NULL
);

-- Never updated. `record` is the JSON of all that was shown; `id` is made with the form, so
-- that sending the form twice stores it once.
CREATE TABLE decisions (
    id UUID PRIMARY KEY,
    consultation BIGINT NOT NULL,
    recorded_at TIMESTAMP NOT NULL,
    record VARCHAR NOT NULL
);

CREATE TABLE audit (
    happened_at TIMESTAMP NOT NULL,
    account VARCHAR NOT NULL,
    action VARCHAR NOT NULL,
    condition VARCHAR,
    patient VARCHAR
);

CREATE VIEW patient_entries AS
SELECT consultations.condition, consultations.patient, consultations.date, entries.*
FROM consultations
JOIN entries ON entries.consultation = consultations.id;
