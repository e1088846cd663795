-- +goose Up
PRAGMA user_version = 3;

-- These are the certificates of serve --domain, their keys, and the account that orders them.
CREATE TABLE certificates (
    name TEXT PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

-- Worlds reserve the ids of their entities and timers from these.
CREATE TABLE sequences (
    id   INTEGER PRIMARY KEY,
    next INTEGER NOT NULL
) STRICT;
