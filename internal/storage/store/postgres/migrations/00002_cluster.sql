-- +goose Up

-- A row is a lease. It has no time in it: other nodes delete it when they have seen its beat stand still.
CREATE TABLE nodes (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url      text    NOT NULL,
    tag      text    NOT NULL, -- the application_name of its connections
    beat     bigint  NOT NULL DEFAULT 0,
    draining boolean NOT NULL DEFAULT false,
    worlds   integer NOT NULL DEFAULT 0,
    players  integer NOT NULL DEFAULT 0,
    misfits  integer NOT NULL DEFAULT 0
) WITH (fillfactor = 10);

CREATE TABLE urls (url text PRIMARY KEY);

-- Which node has each world, and under an empty kind each player's seat. A world whose node is NULL is an orphan.
CREATE TABLE claims (
    key  bytea NOT NULL,
    kind bytea NOT NULL,
    node bigint,
    PRIMARY KEY (key, kind)
);

CREATE INDEX claims_by_node ON claims (node);

CREATE TABLE mail (
    node   bigint NOT NULL,
    id     bigint GENERATED ALWAYS AS IDENTITY,
    sender bigint NOT NULL,
    kind   bytea  NOT NULL,
    key    bytea  NOT NULL,
    letter bytea,
    PRIMARY KEY (node, id)
);

-- Each node's last batch, so that one whose answer was lost gets the same again.
CREATE TABLE batches (
    node     bigint PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
    number   bigint NOT NULL DEFAULT 0,
    outcomes bigint[]
) WITH (fillfactor = 10);

-- Posts are not committed in order of seq, but every transaction below a snapshot's xmin has ended.
ALTER TABLE posts ADD COLUMN written_in xid8 NOT NULL DEFAULT pg_current_xact_id();
CREATE INDEX posts_by_transaction ON posts (written_in);

-- fence begins each of a node's transactions. The lock keeps the node from being expelled until that has ended.
-- +goose StatementBegin
CREATE FUNCTION fence(me bigint, world_kind bytea, world_key bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM nodes WHERE id = me FOR KEY SHARE;
    IF NOT FOUND THEN
        RAISE 'the node has been expelled' USING ERRCODE = 'OR003';
    END IF;
    IF world_kind IS NOT NULL AND (SELECT node FROM claims WHERE key = world_key AND kind = world_kind) IS DISTINCT FROM me THEN
        RAISE 'the node does not have the world' USING ERRCODE = 'OR004';
    END IF;
END $$;
-- +goose StatementEnd

-- exchange carries out a store.Batch. An outcome is a node's id, negated if a claim was made.
-- +goose StatementBegin
CREATE FUNCTION exchange(
    me bigint, batch bigint, verbs smallint[], kinds bytea[], keys bytea[], targets bigint[], eagers boolean[], letters bytea[]
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    last    batches;
    living  bigint[];
    willing bigint[];
    results bigint[] := array_fill(0, ARRAY[cardinality(verbs)]);
    item    record;
    target  bigint;
    holder  bigint;
BEGIN
    PERFORM fence(me, NULL, NULL);
    SELECT * INTO last FROM batches WHERE node = me FOR UPDATE;
    IF last.number >= batch THEN
        RETURN last.outcomes;
    END IF;
    SELECT array_agg(id), array_agg(id) FILTER (WHERE NOT draining) INTO living, willing
        FROM (SELECT id, draining FROM nodes WHERE id = ANY (targets) FOR KEY SHARE) AS locked;

    -- All nodes go through names in one order, so that no two wait for each other.
    FOR item IN SELECT * FROM unnest(verbs, kinds, keys, targets, eagers, letters)
            WITH ORDINALITY AS o (verb, kind, key, target, eager, letter, place) ORDER BY key, kind, place LOOP
        target := CASE WHEN item.target = ANY (CASE WHEN item.eager THEN willing ELSE living END) THEN item.target ELSE me END;
        holder := NULL;
        CASE item.verb
        WHEN 0 THEN -- claim
            LOOP
                SELECT node INTO holder FROM claims WHERE key = item.key AND kind = item.kind;
                EXIT WHEN holder IS NOT NULL;
                INSERT INTO claims VALUES (item.key, item.kind, target)
                    ON CONFLICT (key, kind) DO UPDATE SET node = target WHERE claims.node IS NULL RETURNING -node INTO holder;
                EXIT WHEN holder IS NOT NULL;
            END LOOP;
            IF holder < 0 AND target <> me THEN
                INSERT INTO mail (node, sender, kind, key) VALUES (target, me, item.kind, item.key);
            END IF;
        WHEN 1 THEN -- seek
            SELECT node INTO holder FROM claims WHERE key = item.key AND kind = item.kind;
        WHEN 2 THEN -- release
            DELETE FROM claims WHERE key = item.key AND kind = item.kind AND node + 0 = me; -- by name, and not by node
        WHEN 3 THEN -- give
            UPDATE claims SET node = target WHERE key = item.key AND kind = item.kind AND node + 0 = me RETURNING node INTO holder;
            IF FOUND THEN
                INSERT INTO mail (node, sender, kind, key) VALUES (target, me, item.kind, item.key);
            END IF;
        WHEN 4 THEN -- send
            INSERT INTO mail (node, sender, kind, key, letter) VALUES (target, me, '', '', item.letter) RETURNING node INTO holder;
        WHEN 5 THEN -- seek a key
            SELECT max(node) INTO holder FROM claims WHERE key = item.key AND kind <> '';
        END CASE;
        results[item.place] := coalesce(holder, 0);
    END LOOP;
    UPDATE batches SET number = batch, outcomes = results WHERE node = me;
    RETURN results;
END $$;
-- +goose StatementEnd

-- expel waits only for other nodes' transactions. The node's own are ended, since it may have frozen in one.
-- +goose StatementBegin
CREATE FUNCTION expel(gone bigint, last_beat bigint) RETURNS void LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
BEGIN
    PERFORM pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE application_name = (SELECT tag FROM nodes WHERE id = gone AND beat <= last_beat)
        AND backend_xid IS NOT NULL AND pid <> pg_backend_pid();
    DELETE FROM nodes WHERE id = gone AND beat <= last_beat;
    IF FOUND THEN
        DELETE FROM mail WHERE node = gone;
        DELETE FROM claims c WHERE node = gone AND (kind = ''
            OR NOT EXISTS (SELECT FROM worlds w WHERE w.kind = c.kind AND w.key = c.key)
            AND NOT EXISTS (SELECT FROM characters WHERE holder_kind <> '' AND holder_kind = c.kind AND holder_key = c.key)
            AND NOT EXISTS (SELECT FROM posts WHERE to_player = '' AND to_kind = c.kind AND to_key = c.key));
        UPDATE claims SET node = NULL WHERE node = gone;
    END IF;
END $$;
-- +goose StatementEnd
