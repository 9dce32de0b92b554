-- A child's assessment is a consultation of the condition 'goals', with its scores as entries.
-- `condition` is 'goals' in these tables too, so that erasure finds a child's rows.

-- One target of one child. With `mastered` and no `started`, the child could do it already.
CREATE TABLE programmes (
    condition VARCHAR NOT NULL DEFAULT 'goals',
    patient VARCHAR NOT NULL,
    domain VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    started DATE,
    mastered DATE,
    origin VARCHAR NOT NULL CHECK (origin IN ('import', 'app')),
    CHECK (coalesce(started, mastered) IS NOT NULL AND NOT coalesce(mastered < started, false))
);

-- What a family wants: a weight for a domain (`target` is NULL), or 0 for a declined target.
CREATE TABLE goal_wishes (
    condition VARCHAR NOT NULL DEFAULT 'goals',
    patient VARCHAR NOT NULL,
    domain VARCHAR NOT NULL,
    target VARCHAR,
    weight DOUBLE NOT NULL
);

-- One row per prerequisite of a target, or one with NULLs for a target that has none.
CREATE TABLE curriculum (
    domain VARCHAR NOT NULL,
    target VARCHAR NOT NULL,
    needs_domain VARCHAR,
    needs_target VARCHAR
);
