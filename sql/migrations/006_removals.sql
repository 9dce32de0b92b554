-- A consultation that was removed in the app. Its entries, decisions and labels stay under its id,
-- so that it can be put back. With `moved_to`, only its date is gone. An import does not bring
-- either back.
CREATE TABLE removed_consultations (
    id BIGINT NOT NULL,
    condition VARCHAR NOT NULL,
    patient VARCHAR NOT NULL,
    date DATE,
    removed_at TIMESTAMP NOT NULL,
    moved_to DATE
);

-- An erased patient, by a one-way digest of their id, so that neither a restore nor an import
-- brings them back. `stand_in` is their name on the audit trail.
CREATE TABLE erasures (
    digest VARCHAR NOT NULL,
    condition VARCHAR NOT NULL,
    stand_in VARCHAR NOT NULL,
    erased_at TIMESTAMP NOT NULL,
    account VARCHAR NOT NULL,
    is_readmitted BOOLEAN NOT NULL
);
