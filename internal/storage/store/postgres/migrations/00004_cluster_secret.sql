-- +goose Up

-- These are the certificates of serve --domain, their keys, and the account that orders them.
CREATE TABLE certificates (
    name bytea PRIMARY KEY,
    data bytea NOT NULL
);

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
