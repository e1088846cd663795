-- +goose Up
PRAGMA application_id = 0x4F727279; -- "Orry"
PRAGMA user_version = 1;

CREATE TABLE worlds (
    id     INTEGER PRIMARY KEY,
    kind   TEXT    NOT NULL,
    key    TEXT    NOT NULL,
    serial INTEGER NOT NULL,
    header BLOB    NOT NULL,
    UNIQUE (kind, key)
) STRICT;

-- Not WITHOUT ROWID: with the data out of the key's tree, a search reads no large row but the one it wants.
CREATE TABLE blocks (
    world INTEGER NOT NULL, -- worlds.id
    home  INTEGER NOT NULL,
    block INTEGER NOT NULL,
    data  BLOB    NOT NULL,
    PRIMARY KEY (world, home, block)
) STRICT;

CREATE TABLE characters (
    player      TEXT    NOT NULL PRIMARY KEY,
    version     INTEGER NOT NULL,
    holder_kind TEXT    NOT NULL,
    holder_key  TEXT    NOT NULL,
    data        BLOB    NOT NULL
) STRICT;

-- Absent players, who are most, are not in it.
CREATE INDEX characters_by_holder ON characters (holder_kind, holder_key, player) WHERE holder_kind <> '';

CREATE TABLE links (
    account TEXT NOT NULL PRIMARY KEY,
    player  TEXT NOT NULL UNIQUE
) STRICT, WITHOUT ROWID;

-- The parts of an address that it does not use are empty.
CREATE TABLE posts (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    id        TEXT NOT NULL UNIQUE,
    from_kind TEXT NOT NULL,
    from_key  TEXT NOT NULL,
    to_player TEXT NOT NULL,
    to_kind   TEXT NOT NULL,
    to_key    TEXT NOT NULL,
    data      BLOB NOT NULL
) STRICT;

CREATE INDEX posts_by_address ON posts (to_player, to_kind, to_key, seq);

CREATE TABLE shapes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    text   TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE signing_key (
    id     INTEGER PRIMARY KEY CHECK (id = 1),
    secret BLOB NOT NULL
) STRICT;
