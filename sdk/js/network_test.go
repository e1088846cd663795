package js_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

type (
	Aim   struct{ Angle float64 }
	Page  struct{ Text string }
	Start struct{}
	Poke  struct{}
)

func TestInputsThatAStalledUplinkPilesUpAreNoFlood(t *testing.T) {
	t.Parallel()
	var network badNetwork
	network.play(t, `
		client.onRefused((error) => fail("refused as " + error.code));
		setInterval(() => {
			const angle = performance.now() / 500;
			client.input("steer", { x: Math.cos(angle), y: Math.sin(angle) });
			client.input("aim", { angle });
		}, 8);
		await client.command("start", {});
		await client.command("poke", {});
		await client.command("poke", {});`,
		sim.OnCommand(func(*sim.World, sim.Entity, Start) error {
			network.stall.Store(int64(7 * time.Second))
			return nil
		}))
}

func TestLargeViewArrivesOverASlowLine(t *testing.T) {
	t.Parallel()
	var network badNetwork
	network.downRate = 45 << 10
	network.play(t, `
		await client.command("start", {});
		if (client.view("page").length !== 300) fail("the view is not whole");`,
		sim.OnCommand(func(w *sim.World, _ sim.Entity, _ Start) error {
			for range 300 {
				w.Spawn(Page{strings.Repeat("x", 1024)})
			}
			return nil
		}))
}

// badNetwork is a real server's listener, whose connections are slow or stall.
type badNetwork struct {
	net.Listener
	downRate int          // Bytes a second to the client, or 0 for no limit.
	stall    atomic.Int64 // How long the next read from the client is held up.
}

func (n *badNetwork) Accept() (net.Conn, error) {
	conn, err := n.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return badConn{conn, n}, nil
}

type badConn struct {
	net.Conn
	network *badNetwork
}

func (c badConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	time.Sleep(time.Duration(c.network.stall.Swap(0)))
	return n, err
}

func (c badConn) Write(p []byte) (int, error) {
	if rate := c.network.downRate; rate > 0 {
		time.Sleep(time.Duration(len(p)) * time.Second / time.Duration(rate))
	}
	return c.Conn.Write(p)
}

// play runs a script under Node with a connected client. It fails if the script does, or the connection is lost.
func (n *badNetwork) play(t *testing.T, script string, onStart sim.Handler) {
	if _, err := exec.LookPath("node"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("*** SKIPPED: it needs Node ***")
	}
	game := sim.Game{
		Name: "network",
		Types: []sim.Type{
			motion.Types(), sim.Input[Aim]("aim"), sim.Component[Page]("page", sim.Replicated),
			sim.Command[Start]("start"), sim.Command[Poke]("poke"),
		},
		Worlds: []sim.Kind{{Name: "room", TickRate: 60, Unsaved: true, Handlers: []sim.Handler{
			onStart, sim.OnCommand(func(*sim.World, sim.Entity, Poke) error { return nil }),
		}}},
	}
	page := fstest.MapFS{"index.html": {}, "main.ts": {Data: []byte(`
		import { connect } from "orrery";
		import { game } from "./game.gen";
		const fail = (why) => { console.log(why); process.exit(1); };
		const client = await connect(game, { url: process.argv[2] });
		client.onState((state) => state === "connected" || fail("it became " + state));
		` + script + `
		process.exit(0);`)}}
	server, err := orrery.NewServer(game, orrery.Options{Web: page, Data: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	front := httptest.NewUnstartedServer(server)
	n.Listener, front.Listener = front.Listener, n
	front.Start()
	defer front.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	defer func() { must(t, server.Shutdown(ctx)) }()

	bundle := httptest.NewRecorder()
	server.ServeHTTP(bundle, httptest.NewRequestWithContext(ctx, http.MethodGet, "/main.js", nil))
	file := filepath.Join(t.TempDir(), "main.mjs")
	must(t, os.WriteFile(file, bundle.Body.Bytes(), 0o600))
	said, err := exec.CommandContext(ctx, "node", "--experimental-websocket", "--no-warnings", file, front.URL).CombinedOutput()
	if err != nil {
		t.Errorf("the client: %v\n%.1500s", err, said)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
