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
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	// pingTimeout limits the check of an idle pooled connection, which a firewall may have dropped.
	pingTimeout = 2 * time.Second
	readerCount = 4
	// controlCount gives the lease, the claims and an eviction one connection each, so that none of
	// them waits for another.
	controlCount = 3
)

// address holds what is needed to connect to a database.
type address struct {
	config *pgxpool.Config
	// tag is the application_name of this store's connections. No other store has the same one.
	tag string
}

// parseAddress reads a URL. Its error leaves out the driver's, because that quotes the URL and
// cannot hide the password in a malformed one.
func parseAddress(url string) (address, error) {
	config, err := pgxpool.ParseConfig(url)
	// An @ in the host or the database's name is a sign that part of the password has ended up
	// there.
	if err != nil || url == "" || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		return address{}, errors.New("the PostgreSQL URL cannot be read, or names a file that cannot; " +
			"write postgres://USER:PASSWORD@HOST:5432/DATABASE, " +
			"with any @ : / ? # or % in the password percent-encoded")
	}
	a := address{config: config, tag: "orrery " + rand.Text()[:12]}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = readerCount
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	config.ConnConfig.AfterConnect = applySettings
	config.ConnConfig.RuntimeParams["application_name"] = a.tag
	return a, nil
}

// String names the database, without the password.
func (a address) String() string {
	c := a.config.ConnConfig
	server := net.JoinHostPort(c.Host, fmt.Sprint(c.Port))
	return fmt.Sprintf("PostgreSQL at %s/%s", server, cmp.Or(c.Database, c.User))
}

func (a address) dial(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, a.config.ConnConfig)
}

// closeConn closes a connection, and does not wait for a server that cannot be reached.
func closeConn(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}
