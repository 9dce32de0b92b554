-- Never updated. `record` is the JSON of all that was shown; `id` is made with the form, so
-- that sending the form twice stores it once.
CREATE TABLE decisions (
    id UUID PRIMARY KEY,
    consultation BIGINT NOT NULL,
    recorded_at TIMESTAMP NOT NULL,
    record VARCHAR NOT NULL
);
