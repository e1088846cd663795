package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// settings are those of every connection. They are a statement, since a pooler refuses them as start-up parameters, and
// so that a server passes over those that it is too old for.
const settings = `SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
	('search_path', 'orrery'),
	-- The functions count on seeing what others have committed meanwhile.
	('default_transaction_isolation', 'read committed'),
	-- A commit that has returned is on the disk. Every other value waits for that too.
	('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
	-- Every statement that runs often goes by a key. A plan made while a table was tiny would be kept when it is not.
	('enable_seqscan', 'off'), ('jit', 'off'),
	-- The store keeps its own time. The server's limits would end a slow export, or take the lock of an idle game.
	('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
	('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
	-- A machine that vanishes gives up its locks within 20 s.
	('tcp_keepalives_idle', '5'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3')
) AS ours (name, wanted) USING (name)`

// writerSettings cover a machine that vanishes with an answer on its way, for which no keep-alive is sent. They would end
// a scan whose reader pauses, so only the connection that holds the locks has them.
const writerSettings = `SET tcp_user_timeout = '20s'`

func applySettings(ctx context.Context, conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	return conn.Exec(ctx, settings).Close()
}

// backendOf asks for the server's process, since a pooler makes up the one that it gives at the start.
func backendOf(ctx context.Context, conn *pgx.Conn) (pid uint32, err error) {
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return pid, err
}

// sessionChecks is how often checkSessions looks, since a busy pooler may by chance do what one in session mode does.
const sessionChecks = 8

// checkSessions refuses a pooler that is seen to give two connections one session, or one connection two, and so one's
// locks to another. Its connections set nothing, since such a pooler would pass that on to its other clients.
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
		defer hangUp(conn)
		backend, err := backendOf(ctx, conn)
		if err != nil || backend == conn.PgConn().PID() { // Then there is no pooler.
			return err
		}
		conns, backends = append(conns, conn), append(backends, backend)
	}
	for check := range sessionChecks {
		backend, err := backendOf(ctx, conns[check%2])
		if err != nil {
			return err
		}
		if backend != backends[check%2] || backends[0] == backends[1] {
			return errors.New("this is a pooler in transaction mode, which cannot keep a lock; use session mode, or connect directly")
		}
	}
	return nil
}
