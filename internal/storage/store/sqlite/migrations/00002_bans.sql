-- +goose Up
PRAGMA user_version = 2;

-- Times are Unix milliseconds. A ban whose until is 0 never runs out.
CREATE TABLE bans (
    player TEXT    NOT NULL PRIMARY KEY,
    reason TEXT    NOT NULL,
    since  INTEGER NOT NULL,
    until  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
