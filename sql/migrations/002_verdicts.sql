-- The latest evaluation's verdict on a condition, as JSON. It holds no patient's values.
CREATE TABLE verdicts (
    condition VARCHAR PRIMARY KEY,
    record VARCHAR NOT NULL
);
