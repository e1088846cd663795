package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTime  = 5 * time.Second
	readerCount  = 4
	controlCount = 3 // for the lease, the claims and an expulsion, so that none waits for another
)

// settings are those of every connection.
var settings = map[string]string{
	"search_path": "orrery",
	// The functions count on seeing what others have committed meanwhile.
	"default_transaction_isolation": "read committed",
	// Every statement that runs often goes by a key. A plan made while a table was tiny would be kept when it is not.
	"enable_seqscan": "off",
	"jit":            "off",
	// A machine that vanishes gives up its locks within 20 s.
	"tcp_keepalives_idle": "5", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "3",
}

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
	maps.Copy(config.ConnConfig.RuntimeParams, settings)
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

// refusal returns the server's own error, if it refused a statement and the connection is still good. Nothing of that
// transaction was applied. After any other error, it is not known whether it was.
func refusal(err error) *pgconn.PgError {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.SeverityUnlocalized == "ERROR" {
		return refused
	}
	return nil
}
