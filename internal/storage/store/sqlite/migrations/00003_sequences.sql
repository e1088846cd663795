-- +goose Up
PRAGMA user_version = 3;

-- These are the certificates of serve --domain, their keys, and the account that orders them.
CREATE TABLE certificates (
    name TEXT PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

-- A large character's data is followed by its pieces, which are numbered from 1.
ALTER TABLE characters ADD COLUMN pieces INTEGER NOT NULL DEFAULT 0;

CREATE TABLE character_pieces (
    player TEXT    NOT NULL,
    number INTEGER NOT NULL,
    piece  BLOB    NOT NULL,
    PRIMARY KEY (player, number)
) STRICT;

-- With this, the same statement erases a player from a copy of any format.
-- +goose StatementBegin
CREATE TRIGGER pieces_go_with_their_character AFTER DELETE ON characters WHEN old.pieces > 0 BEGIN
    DELETE FROM character_pieces WHERE player = old.player;
END;
-- +goose StatementEnd

-- Worlds reserve the ids of their entities and timers from these.
CREATE TABLE sequences (
    id   INTEGER PRIMARY KEY,
    next INTEGER NOT NULL
) STRICT;
