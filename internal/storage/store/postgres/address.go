package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTime  = 5 * time.Second
	pingTime     = 2 * time.Second // for a pooled connection that has lain idle, which a firewall may have forgotten
	readerCount  = 4
	controlCount = 3 // for the lease, the claims and an expulsion, so that none waits for another
)

// address is the way to a database.
type address struct {
	config *pgxpool.Config
	tag    string // the application_name of this store's connections, and of no others
}

// parse gives no cause in its error, since the driver's quotes the URL, and cannot find the password in a broken one.
func parse(url string) (address, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || url == "" || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		return address{}, errors.New("the PostgreSQL URL cannot be read, or names a file that cannot; " +
			"write postgres://USER:PASSWORD@HOST:5432/DATABASE, with any @ : / ? # or % in the password percent-encoded")
	}
	a := address{config: config, tag: "orrery " + rand.Text()[:12]}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = readerCount
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTime)
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTime)
	config.ConnConfig.AfterConnect = applySettings
	config.ConnConfig.RuntimeParams["application_name"] = a.tag
	return a, nil
}

// String names the database, without the password.
func (a address) String() string {
	c := a.config.ConnConfig
	return fmt.Sprintf("PostgreSQL at %s/%s", net.JoinHostPort(c.Host, fmt.Sprint(c.Port)), cmp.Or(c.Database, c.User))
}

func (a address) dial(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, a.config.ConnConfig)
}

// hangUp closes a connection, and does not wait for a server that cannot be reached.
func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}

// isReadOnly reports that a connection cannot write, as after a fail-over. A new one may lead to the new primary.
func isReadOnly(err error) bool {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refused.Code == "25006"
}

// refusal returns the server's own error, if it refused a statement and the connection is still good. Nothing of that
// transaction was applied. After any other error, it is not known whether it was.
func refusal(err error) *pgconn.PgError {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.SeverityUnlocalized == "ERROR" && !isReadOnly(err) {
		return refused
	}
	return nil
}
