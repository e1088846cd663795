package certificates_test

import (
	"context"
	"crypto/tls"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/sim"
)

// gameVariable makes this test's program run as a game.
const gameVariable = "RUN_AS_GAME"

var game = sim.Game{Name: "plaza", Worlds: []sim.Kind{{Name: "square"}}}

func runGame() { orrery.Main(game, orrery.Options{}) }

// serve runs the game as its own process, and waits until it listens.
func serve(t *testing.T, a *authority, flags ...string) (log *logText, kill func()) {
	ctx, cancel := context.WithCancel(t.Context())
	command := pgtest.Command(ctx, os.Args[0], "serve", "--addr", a.gameAddr, "--acme-directory", a.directory)
	command.Args = append(command.Args, flags...)
	command.Env = []string{gameVariable + "=1"}
	log = &logText{}
	command.Stderr = log
	must(t, command.Start())
	kill = func() {
		cancel()
		_ = command.Wait()
	}
	t.Cleanup(kill)
	log.await(t, "msg=serving")
	return log, kill
}

func TestServeGetsCertificatesForBothTransportsAndKeepsThem(t *testing.T) {
	a := startAuthority(t, time.Hour)
	flags := []string{"--data", t.TempDir(), "--domain", "game.test,www.game.test", "--acme-email", "ops@game.test"}
	log, kill := serve(t, a, flags...)
	log.want(t, "url=https://game.test:", 1)
	serial := a.awaitOther(t, a.gameAddr, "game.test", "")
	a.awaitOther(t, a.gameAddr, "www.game.test", "")

	for _, transport := range []client.Transport{client.WebSocket, client.WebTransport} {
		web := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: a.roots, ServerName: "game.test"}}
		options := client.Options{Transport: transport, HTTPClient: &http.Client{Transport: web}}
		ann, err := client.Connect(t.Context(), game, "https://"+a.gameAddr, options)
		must(t, err)
		ann.Close()
	}

	until(t, "both are stored", func() bool { return log.count("got a certificate") == 2 })
	kill()
	log, _ = serve(t, a, flags...)
	if got := a.served(a.gameAddr, "game.test"); got != serial {
		t.Errorf("after a restart the certificate is %q, and it was %q", got, serial)
	}
	log.want(t, "ordering a certificate", 0)
}
