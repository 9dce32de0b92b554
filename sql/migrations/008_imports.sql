ALTER TABLE audit ADD COLUMN file VARCHAR;

-- Every text that a condition has had. `is_file` marks one that the user gave as a file.
CREATE TABLE condition_versions (
    condition VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    saved_at TIMESTAMP,
    account VARCHAR NOT NULL,
    is_file BOOLEAN NOT NULL
);

INSERT INTO condition_versions SELECT name, 1, source, NULL, '', true FROM conditions;

-- An import that can be taken back. Its values and corrections carry `imported_at`, and the
-- consultations that it added have the ids from `first_new` to `last_new`.
CREATE TABLE imports (
    condition VARCHAR NOT NULL,
    imported_at TIMESTAMP NOT NULL,
    first_new BIGINT,
    last_new BIGINT,
    version_before INTEGER NOT NULL,
    version_after INTEGER NOT NULL
);

-- The id and date that a consultation had before an import corrected them or dropped it.
-- `patient` is the id that it has since, so that erasing either id takes the row along.
CREATE TABLE earlier_keys (
    id BIGINT NOT NULL,
    condition VARCHAR NOT NULL,
    patient VARCHAR NOT NULL,
    former_id VARCHAR NOT NULL,
    date DATE,
    replaced_at TIMESTAMP NOT NULL
);
