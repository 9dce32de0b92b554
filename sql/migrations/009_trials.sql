-- Published results, as they were published: a row per study, arm, aspect, time and level.
-- A row holds counts, a mean with its sd, or an effect against the arm `versus`.
CREATE TABLE trials (
    condition VARCHAR NOT NULL,
    study VARCHAR NOT NULL,
    option VARCHAR NOT NULL,
    aspect VARCHAR NOT NULL,
    weeks DOUBLE,
    level VARCHAR,
    n DOUBLE,
    events DOUBLE,
    mean DOUBLE,
    sd DOUBLE,
    versus VARCHAR,
    measure VARCHAR,
    effect DOUBLE,
    low DOUBLE,
    high DOUBLE,
    versus_percent DOUBLE,
    versus_mean DOUBLE,
    trials DOUBLE,
    citation VARCHAR,
    -- What the aspect meant at the time, so that a later change cannot reinterpret the row.
    kind VARCHAR NOT NULL,
    added_at TIMESTAMP NOT NULL
);
