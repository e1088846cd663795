-- +goose Up

-- Worlds reserve the ids of their entities and timers from these.
CREATE TABLE sequences (
    id   bigint PRIMARY KEY,
    next bigint NOT NULL
);
