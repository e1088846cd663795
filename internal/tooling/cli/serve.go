package cli

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/internal/net/transport"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/tooling/command"
)

const shutdownTimeout = 20 * time.Second

type serveCommand struct {
	Addr    string `help:"Address to listen on. Use :7777 to be reached from other machines. With --domain the default is :443." default:"127.0.0.1:7777"`
	TLSCert string `name:"tls-cert" help:"PEM file of a certificate, to serve HTTPS with. See also --domain." placeholder:"FILE" and:"tls"`
	TLSKey  string `name:"tls-key" help:"PEM file of its private key." placeholder:"FILE" and:"tls"`
	DomainFlags
	UDPFlag
	LinkFlag
	ServeFlags
	logFlags
	Check bool `help:"Check the declarations, the page, the certificate and that the saves fit, and exit. A server may be running." env:"-"`
	DevFlags
}

// Validate refuses an empty address, such as a blank ORRERY_ADDR, which would listen on every
// interface. It also checks the flags of certificates, and gives --domain its default address.
func (c *serveCommand) Validate(line *kong.Context) error {
	if c.Addr == "" {
		return errors.New("--addr is empty; it takes a host and a port, as in 127.0.0.1:7777")
	}
	if len(c.Domain) > 0 && c.TLSCert+c.TLSKey != "" {
		return errors.New("--domain gets its own certificate, so leave out --tls-cert and --tls-key")
	}
	_, addrInEnvironment := os.LookupEnv("ORRERY_ADDR")
	if len(c.Domain) > 0 && !typed(line, "addr") && !addrInEnvironment {
		c.Addr = ":443"
	}
	return cmp.Or(c.parseDomains(), c.DataFlag.Validate())
}

// Run serves the game until ctx ends, and then shuts it down.
func (c *serveCommand) Run(ctx context.Context, p *Program) error {
	log := c.logger(p)
	madeToken := c.chooseToken(p)
	if err := console.CheckToken(c.AdminToken); err != nil {
		return err
	}
	if c.Check {
		return c.check(ctx, p)
	}
	// Ctrl-C also ends a program that reads the log through a pipe. The last saves must still
	// happen.
	command.SurviveBrokenPipe()
	tlsConfig, err := c.tlsConfig(log)
	if err != nil {
		return err
	}
	listener, err := command.Listen(ctx, c.Addr)
	if err != nil {
		return err
	}
	c.Origin = append(c.Origin, devOrigins(c.DevURL)...)
	game, saves, err := p.NewServer(c.ServeFlags, log)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	shutdown := game.Shutdown
	if len(c.Domain) > 0 {
		manager := c.manageCertificates(ctx, saves, log)
		tlsConfig = manager.TLSConfig()
		shutdown = func(ctx context.Context) error {
			manager.Stop()
			return game.Shutdown(ctx)
		}
	}
	if err := c.serveUDP(ctx, game, listener.Addr(), c.Link, tlsConfig, log); err != nil {
		return errors.Join(err, shutdown(ctx), listener.Close())
	}
	listener = c.Link.Listener(listener)
	web := newWebServer(game, log)
	scheme := "http"
	if tlsConfig != nil {
		scheme = "https"
		listener = transport.NewTLSListener(listener, tlsConfig)
	}
	url := command.URL(scheme, listener)
	if len(c.Domain) > 0 {
		url = c.domainURL(listener)
	}
	log.Info("serving", "game", p.Game.Name, "url", cmp.Or(c.DevURL, url))
	c.showConsole(p, madeToken, cmp.Or(c.DevURL, url), log)
	ctx = c.reportToDev(ctx, p.Stdin, url)
	return serveUntilDone(ctx, web, listener, shutdown)
}

// serveUntilDone serves HTTP until ctx ends or the listener fails, and then shuts the game
// down.
func serveUntilDone(
	ctx context.Context, web *http.Server, listener net.Listener, shutdown func(context.Context) error,
) (err error) {
	served := make(chan error, 1)
	go func() { served <- web.Serve(listener) }()
	select {
	case err = <-served:
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return errors.Join(err, shutdown(ctx), web.Close())
}
