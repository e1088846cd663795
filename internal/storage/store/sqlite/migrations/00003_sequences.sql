-- +goose Up
PRAGMA user_version = 3;

-- Worlds reserve the ids of their entities and timers from these.
CREATE TABLE sequences (
    id   INTEGER PRIMARY KEY,
    next INTEGER NOT NULL
) STRICT;
