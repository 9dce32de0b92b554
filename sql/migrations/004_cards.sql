-- A model card, as its JSON file. It holds no patient's row.
CREATE TABLE cards (
    id UUID PRIMARY KEY DEFAULT uuid(),
    added_at TIMESTAMP NOT NULL,
    card VARCHAR NOT NULL
);
