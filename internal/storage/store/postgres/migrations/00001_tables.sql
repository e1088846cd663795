-- Names are bytea, since text cannot hold every name, and would sort by the database's locale.

-- +goose Up
CREATE TABLE worlds (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind   bytea  NOT NULL,
    key    bytea  NOT NULL,
    serial bigint NOT NULL,
    header bytea  NOT NULL,
    UNIQUE (kind, key)
) WITH (fillfactor = 50); -- room for the next version of each row, so that a save writes to no index

CREATE TABLE blocks (
    world bigint NOT NULL, -- worlds.id
    home  bigint NOT NULL,
    block bigint NOT NULL,
    data  bytea  NOT NULL,
    PRIMARY KEY (world, home, block)
) WITH (fillfactor = 70);

CREATE TABLE characters (
    player      bytea  PRIMARY KEY,
    version     bigint NOT NULL,
    holder_kind bytea  NOT NULL,
    holder_key  bytea  NOT NULL,
    data        bytea  NOT NULL
) WITH (fillfactor = 70);

-- Absent players, who are most, are not in it.
CREATE INDEX characters_by_holder ON characters (holder_kind, holder_key, player) WHERE holder_kind <> '';

CREATE TABLE links (
    account bytea PRIMARY KEY,
    player  bytea NOT NULL UNIQUE
);

-- Times are Unix milliseconds. A ban whose until is 0 never runs out.
CREATE TABLE bans (
    player bytea  PRIMARY KEY,
    reason bytea  NOT NULL,
    since  bigint NOT NULL,
    until  bigint NOT NULL
);

-- The parts of an address that it does not use are empty.
CREATE TABLE posts (
    seq       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id        bytea NOT NULL UNIQUE,
    from_kind bytea NOT NULL,
    from_key  bytea NOT NULL,
    to_player bytea NOT NULL,
    to_kind   bytea NOT NULL,
    to_key    bytea NOT NULL,
    data      bytea NOT NULL
);

CREATE INDEX posts_by_address ON posts (to_player, to_kind, to_key, seq);

-- A text may be too long for an index. Whoever adds one locks last_shape instead.
CREATE TABLE shapes (
    number bigint PRIMARY KEY,
    text   bytea  NOT NULL
);

CREATE TABLE last_shape (number bigint NOT NULL);
INSERT INTO last_shape VALUES (0);

CREATE TABLE signing_key (
    id     integer PRIMARY KEY CHECK (id = 1),
    secret bytea   NOT NULL
);

-- commit_change applies a store.Change. It is one statement, so that a commit is one round trip, and no lock is held
-- while the server waits for the client to think.
-- +goose StatementBegin
CREATE FUNCTION commit_change(
    world_kind bytea, world_key bytea, world_serial bigint, world_header bytea, world_goes boolean,
    row_homes bigint[], row_blocks bigint[], row_data bytea[],
    players bytea[], versions bigint[], holder_kinds bytea[], holder_keys bytea[], character_data bytea[],
    erased bytea[],
    post_ids bytea[], from_kinds bytea[], from_keys bytea[], to_players bytea[], to_kinds bytea[], to_keys bytea[], post_data bytea[],
    taken bytea[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stored worlds;
    item   record;
BEGIN
    IF world_serial IS NOT NULL THEN
        UPDATE worlds SET serial = world_serial, header = world_header
            WHERE kind = world_kind AND key = world_key AND serial = world_serial - 1 RETURNING id INTO stored.id;
        IF NOT FOUND AND world_serial = 1 THEN
            INSERT INTO worlds (kind, key, serial, header) VALUES (world_kind, world_key, 1, world_header)
                ON CONFLICT DO NOTHING RETURNING id INTO stored.id;
        END IF;
        IF stored.id IS NULL THEN
            SELECT * INTO stored FROM worlds WHERE kind = world_kind AND key = world_key;
            IF stored.serial = world_serial AND stored.header = world_header OR NOT FOUND AND world_goes AND world_serial > 1 THEN
                RETURN; -- a retry of a change that went through
            END IF;
            RAISE 'the world has another save' USING ERRCODE = 'OR001', DETAIL = coalesce(stored.serial, 0);
        ELSIF world_goes THEN
            DELETE FROM blocks WHERE world = stored.id;
            DELETE FROM worlds WHERE id = stored.id;
        ELSIF row_homes IS NOT NULL THEN
            FOR item IN SELECT * FROM unnest(row_homes, row_blocks, row_data) AS r (home, block, data) LOOP
                IF item.data IS NULL THEN
                    DELETE FROM blocks WHERE world = stored.id AND home = item.home AND block = item.block;
                ELSE
                    INSERT INTO blocks VALUES (stored.id, item.home, item.block, item.data)
                        ON CONFLICT (world, home, block) DO UPDATE SET data = excluded.data;
                END IF;
            END LOOP;
        END IF;
    END IF;

    FOR item IN SELECT * FROM unnest(players, versions, holder_kinds, holder_keys, character_data)
            WITH ORDINALITY AS c (player, version, kind, key, data, place) LOOP
        IF item.version = 1 THEN
            INSERT INTO characters VALUES (item.player, 1, item.kind, item.key, item.data) ON CONFLICT DO NOTHING;
        ELSE
            UPDATE characters SET version = item.version, holder_kind = item.kind, holder_key = item.key, data = item.data
                WHERE player = item.player AND version = item.version - 1;
        END IF;
        IF NOT FOUND THEN
            RAISE 'the character has another version' USING ERRCODE = 'OR002', DETAIL = item.place - 1;
        END IF;
    END LOOP;

    IF erased IS NOT NULL THEN
        DELETE FROM characters WHERE player = ANY (erased);
        DELETE FROM links WHERE player = ANY (erased);
        DELETE FROM posts WHERE to_player = ANY (erased) AND to_player <> '';
    END IF;
    IF post_ids IS NOT NULL THEN
        INSERT INTO posts (id, from_kind, from_key, to_player, to_kind, to_key, data)
            SELECT * FROM unnest(post_ids, from_kinds, from_keys, to_players, to_kinds, to_keys, post_data) ON CONFLICT DO NOTHING;
    END IF;
    IF taken IS NOT NULL THEN
        DELETE FROM posts WHERE id = ANY (taken);
    END IF;
END $$;
-- +goose StatementEnd
