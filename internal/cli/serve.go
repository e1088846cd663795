package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"syscall"
	"time"
)

const shutdownTime = 20 * time.Second

type serveCommand struct {
	Addr    string `help:"Address to listen on. Use :7777 to be reached from other machines." default:"127.0.0.1:7777"`
	TLSCert string `name:"tls-cert" help:"PEM file of a certificate, to serve HTTPS with. Without it, use a proxy for that." placeholder:"FILE" and:"tls"`
	TLSKey  string `name:"tls-key" help:"PEM file of its private key." placeholder:"FILE" and:"tls"`
	ServeFlags
}

// Validate refuses an empty address, such as a blank ORRERY_ADDR, which would listen on every interface.
func (c *serveCommand) Validate() error {
	if c.Addr == "" {
		return errors.New("--addr is empty; it takes a host and a port, as in 127.0.0.1:7777")
	}
	return c.DataFlag.Validate()
}

func (c *serveCommand) Run(ctx context.Context, p *Program) error {
	log := p.Log
	if log == nil {
		log = slog.New(newTextHandler(p.Stderr))
	}
	secure, err := c.tlsConfig()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use; stop what is listening there, or choose another with --addr", c.Addr)
	} else if err != nil {
		return fmt.Errorf("%w; --addr takes a host and a port, as in 127.0.0.1:7777", err)
	}
	game, err := p.NewServer(c.ServeFlags, log)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	web := &http.Server{
		Handler: game, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	scheme := "http"
	if secure != nil {
		scheme, listener = "https", tls.NewListener(listener, secure)
	}
	log.Info("serving", "game", p.Game.Name, "url", urlOf(scheme, listener.Addr().(*net.TCPAddr)))
	served := make(chan error, 1)
	go func() { served <- web.Serve(listener) }()
	select {
	case err = <-served:
	case <-ctx.Done():
		log.Info("shutting down")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
	defer cancel()
	return errors.Join(err, game.Shutdown(ctx), web.Close())
}

// tlsConfig offers HTTP/1.1 alone, since a WebSocket needs it. It is nil without a certificate.
func (c *serveCommand) tlsConfig() (*tls.Config, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key take a certificate and its private key, as PEM files: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"http/1.1"}}, nil
}

// urlOf gives an address that a browser on this machine can open.
func urlOf(scheme string, addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("%s://localhost:%d", scheme, addr.Port)
	}
	return scheme + "://" + addr.String()
}
