-- +goose Up

-- These are the certificates of serve --domain, their keys, and the account that orders them.
CREATE TABLE certificates (
    name bytea PRIMARY KEY,
    data bytea NOT NULL
);

-- A large character's data is followed by its pieces, which are numbered from 1.
ALTER TABLE characters ADD COLUMN pieces integer NOT NULL DEFAULT 0;

CREATE TABLE character_pieces (
    player bytea   NOT NULL,
    number integer NOT NULL,
    piece  bytea   NOT NULL,
    PRIMARY KEY (player, number)
);

DROP FUNCTION commit_change;

-- commit_change applies a store.Change. It is one statement, so that a commit is one round trip, and no lock is held
-- while the server waits for the client to think.
-- +goose StatementBegin
CREATE FUNCTION commit_change(
    world_kind bytea, world_key bytea, world_serial bigint, world_header bytea, world_goes boolean,
    row_homes bigint[], row_blocks bigint[], row_data bytea[],
    players bytea[], versions bigint[], holder_kinds bytea[], holder_keys bytea[], character_data bytea[],
    kept_pieces bigint[], new_pieces bytea[],
    erased bytea[],
    post_ids bytea[], from_kinds bytea[], from_keys bytea[], to_players bytea[], to_kinds bytea[], to_keys bytea[], post_data bytea[],
    taken bytea[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stored worlds;
    item   record;
    total  bigint;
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

    FOR item IN SELECT * FROM unnest(players, versions, holder_kinds, holder_keys, character_data, kept_pieces, new_pieces)
            WITH ORDINALITY AS c (player, version, kind, key, data, kept, piece, place) LOOP
        total := item.kept + least(length(item.piece), 1);
        IF item.version = 1 AND item.kept = 0 THEN
            INSERT INTO characters VALUES (item.player, 1, item.kind, item.key, item.data, total) ON CONFLICT DO NOTHING;
        ELSE
            UPDATE characters SET version = item.version, holder_kind = item.kind, holder_key = item.key, data = item.data, pieces = total
                WHERE player = item.player AND version = item.version - 1 AND pieces = item.kept;
            IF NOT FOUND AND item.kept = 0 THEN
                DELETE FROM character_pieces WHERE player = item.player;
                UPDATE characters SET version = item.version, holder_kind = item.kind, holder_key = item.key, data = item.data, pieces = total
                    WHERE player = item.player AND version = item.version - 1;
            END IF;
        END IF;
        IF NOT FOUND THEN
            RAISE 'the character has another version' USING ERRCODE = 'OR002', DETAIL = item.place - 1;
        END IF;
        IF total > item.kept THEN
            INSERT INTO character_pieces VALUES (item.player, total, item.piece);
        END IF;
    END LOOP;

    IF erased IS NOT NULL THEN
        DELETE FROM characters WHERE player = ANY (erased);
        DELETE FROM character_pieces WHERE player = ANY (erased);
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

-- The secret names a cluster on NATS, and signs its calls. The first node to find none makes one.
CREATE TABLE cluster (
    id     integer PRIMARY KEY CHECK (id = 1),
    secret text NOT NULL
);

-- database_identity differs in a copy that pg_dump or a template has made, though that has the same secret. It is the
-- same on a standby. Some hosts withhold the server's own identifier.
-- +goose StatementBegin
CREATE FUNCTION database_identity() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    objects text := (SELECT oid FROM pg_database WHERE datname = current_database()) || ' ' || 'cluster'::regclass::oid;
BEGIN
    RETURN objects || ' ' || (SELECT system_identifier FROM pg_control_system());
EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_function THEN
    RETURN objects;
END $$;
-- +goose StatementEnd

-- Each row counts the transactions of one series of a server's writes. A server remembers the counts that it has seen, and
-- so can tell whether a promoted standby has all that it wrote or read.
CREATE TABLE write_counts (
    series  text PRIMARY KEY,
    count   bigint      NOT NULL,
    written timestamptz NOT NULL
) WITH (fillfactor = 10);

-- A running world's journal has the checkpoint and the ticks from which it is replayed after a crash.
CREATE TABLE journals (
    world  bigint NOT NULL, -- worlds.id
    number bigint NOT NULL,
    data   bytea  NOT NULL,
    PRIMARY KEY (world, number)
) WITH ( -- It turns over several times a minute, so vacuum goes at full speed, and takes no lock to shrink it.
    autovacuum_vacuum_cost_delay = 0, toast.autovacuum_vacuum_cost_delay = 0,
    vacuum_truncate = false, toast.vacuum_truncate = false
);
ALTER TABLE journals ALTER data SET STORAGE EXTERNAL; -- The server has compressed it.

-- A journal that could not be replayed is kept here for the operator, as a recording.
CREATE TABLE kept_journals (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind      bytea       NOT NULL,
    key       bytea       NOT NULL,
    kept      timestamptz NOT NULL DEFAULT now(),
    recording bytea       NOT NULL
);
