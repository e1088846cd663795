package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// settings configures every connection. It is a statement because a pooler refuses these as
// start-up parameters, and because an older server can then skip the settings that it lacks.
const settings = `SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
	('search_path', 'orrery'),
	-- The functions count on seeing what others have committed meanwhile.
	('default_transaction_isolation', 'read committed'),
	-- A commit that has returned is on the disk. Every other value waits for that too.
	('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
	-- Every statement that runs often goes by a key.
	-- A plan made while a table was tiny would be kept when it is not.
	('enable_seqscan', 'off'), ('jit', 'off'),
	-- The store keeps its own time. The server's limits would end a slow export, or take the lock of an idle game.
	('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
	('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
	-- A machine that vanishes gives up its locks within 20 s.
	('tcp_keepalives_idle', '5'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3')
) AS ours (name, wanted) USING (name)`

// writerSettings frees the locks of a machine that vanishes while an answer is on its way to it,
// since TCP sends no keep-alives then. The timeout would also end a scan whose reader pauses, so
// only the connection that holds the locks has it.
const writerSettings = `SET tcp_user_timeout = '20s'`

func applySettings(ctx context.Context, conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return conn.Exec(ctx, settings).Close()
}

// backendPID asks for the id of the server process behind a connection. The id that is given on
// connecting cannot be trusted, since a pooler makes one up.
func backendPID(ctx context.Context, conn *pgx.Conn) (pid uint32, err error) {
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return pid, err
}

// sessionChecks is how many times checkSessions looks. One look is not enough, since a pooler in
// transaction mode may by chance use the same session again.
const sessionChecks = 8

// checkSessions refuses a pooler in transaction mode, which would hand one connection's locks to
// another. It detects one when two connections share a session, or one connection changes its
// session. The test connections apply no settings, since such a pooler would pass them on to its
// other clients.
func (s *Store) checkSessions(ctx context.Context) error {
	plain := s.config.ConnConfig.Copy()
	plain.AfterConnect = nil
	var conns []*pgx.Conn
	var backends []uint32
	for range 2 {
		conn, err := pgx.ConnectConfig(ctx, plain)
		if err != nil {
			return err
		}
		defer closeConn(conn)
		backend, err := backendPID(ctx, conn)
		if err != nil || backend == conn.PgConn().PID() { // Then there is no pooler.
			return err
		}
		conns = append(conns, conn)
		backends = append(backends, backend)
	}
	for check := range sessionChecks {
		backend, err := backendPID(ctx, conns[check%2])
		if err != nil {
			return err
		}
		if backend != backends[check%2] || backends[0] == backends[1] {
			return errors.New("this is a pooler in transaction mode, which cannot keep a lock; " +
				"use session mode, or connect directly")
		}
	}
	return nil
}
