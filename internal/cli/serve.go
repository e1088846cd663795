package cli

import (
	"context"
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
	Addr string `help:"Address to listen on. Use :7777 to be reached from other machines." default:"127.0.0.1:7777"`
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
	log.Info("serving", "game", p.Game.Name, "url", urlOf(listener.Addr().(*net.TCPAddr)))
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

// urlOf gives an address that a browser on this machine can open.
func urlOf(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", addr.Port)
	}
	return "http://" + addr.String()
}
