package simulation_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/cluster/coordinator"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/net/chooser"
	"github.com/orrery/orrery/internal/server/core"
	"github.com/orrery/orrery/internal/server/messaging"
	"github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/simulation/clockwork"
	"github.com/orrery/orrery/test/simulation/network"
)

const (
	natsAddress, natsPort = "192.0.2.100", 4222
	port                  = 7777
	adminToken            = "a-token-for-the-simulation"
	shutdownTime          = 20 * time.Second
)

// site is an address at which one server after another runs.
type site struct {
	*story
	address string
	server  *server // the latest
	retired bool
}

// server is one process.
type server struct {
	*site
	machine  *clockwork.Machine
	host     *network.Host
	db       *database
	node     *node.Node // nil until it has started
	stopping bool
	paused   bool // it is frozen or starved
	lapsed   bool // it has lost a lease
	dead     chan struct{}

	attended time.Time // When its operator began the last round that has ended.
	backlog  string    // What that round found, or "".
}

func (s *site) url() string { return fmt.Sprintf("http://%s:%d", s.address, port) }

func (s *site) supervise() {
	for !s.retired {
		server := &server{site: s, machine: clockwork.NewMachine(), host: s.network.Add(s.address), dead: make(chan struct{})}
		server.db, s.server, s.servers[server.machine] = newDatabase(server), server, server
		server.machine.Go(server.start)
		<-server.dead
		time.Sleep(upTo(10 * time.Second))
	}
}

// swingingLoad returns the CPU usage of a server that is saturated for 4 s in every 16, so that its
// clients change transport.
func swingingLoad() func() chooser.Usage {
	const period, busy = 16 * time.Second, 4 * time.Second
	began := time.Now()
	return func() chooser.Usage {
		age := time.Since(began)
		perCore := age/period*busy + max(age%period-(period-busy), 0)
		cores := runtime.GOMAXPROCS(0)
		return chooser.Usage{CPU: perCore * time.Duration(cores), Cores: float64(cores)}
	}
}

func (s *server) start() {
	config := node.Config{
		Game: s.rules, Cluster: core.Lone(), Store: s.db, Portable: true, Log: slog.New(serverLog{server: s}), Admin: node.Admin{Token: adminToken, NoMetrics: true},
		CPUUsage:         swingingLoad(),
		CheckpointPeriod: pick(time.Second/2, 2*time.Second, 0),
		Recordings:       must(recording.OpenFolder(s.folder, s.rules)),
		Route: func(_ context.Context, login sim.Login) (sim.WorldID, error) {
			return worldID(login.Params["world"]), nil
		},
		Listeners: []messaging.Listener{messaging.NewListener(reflect.TypeFor[Minted](), func(_ context.Context, _ tick.WorldID, event any) error {
			s.hear(event.(*Minted).ID)
			return nil
		})},
	}
	if len(s.sites) > 1 {
		config.Cluster = coordinator.New(coordinator.Config{Registry: s.db, NATS: fmt.Sprintf("nats://%s:%d", natsAddress, natsPort), Advertise: s.url()})
	}
	n, err := node.New(config)
	if err != nil {
		s.exit("could not start: " + err.Error())
		return
	}
	s.node = n
	go s.attend()
	if err := n.ServeWebTransport(s.host.ListenUDP(port), nil); err != nil {
		panic(err)
	}
	_ = (&http.Server{Handler: n}).Serve(s.host.Listen(port))
}

// Dial is how servers reach NATS.
func (s *story) Dial(network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	return s.servers[clockwork.Current()].host.Dial(ctx, network, address)
}

func (s *server) alive() bool {
	select {
	case <-s.dead:
		return false
	default:
		return true
	}
}

func (s *server) serving() bool { return s.alive() && s.node != nil && !s.stopping }

func (s *server) exit(why string) {
	if s.alive() {
		s.host.Kill()
		s.die(why)
	}
}

func (s *server) die(why string) {
	s.note("%s %s", s.address, why)
	s.machine.Stop()
	close(s.dead)
}

func (s *server) crash() {
	s.runs.spoil(s)
	s.exit("crashes")
}

func (s *server) losePower() {
	s.runs.spoil(s)
	if s.disk != nil && s.disk.tear() {
		s.count("torn journal")
		s.runs.excuseLosses(func(r *run) bool { return r.server == s })
	}
	s.host.Unplug()
	s.die("loses power")
}

// stop shuts the server down, in its own time.
func (s *server) stop() {
	s.stopping = true
	s.machine.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
		defer cancel()
		err := s.node.Shutdown(ctx)
		if err != nil && s.retired {
			s.fail("rest", "%s could not shut down: %v", s.address, err)
		} else if err != nil {
			s.runs.spoil(s)
		}
		s.exit(fmt.Sprint("has shut down: ", err))
	})
}

// serverLog copies a server's log to the trace, and looks out for what no fault excuses.
type serverLog struct {
	slog.Handler
	*server
}

var alarms = []string{"the engine has a bug", "runtime error", "does not follow", "is not this node's", "cannot be read", "recording stopped"}

func (serverLog) Enabled(context.Context, slog.Level) bool { return true }

func (l serverLog) Handle(_ context.Context, r slog.Record) error {
	line, stack, attrs := r.Message, "", map[string]string{}
	for a := range r.Attrs {
		switch a.Key {
		case "stack": // which has addresses
			stack = a.Value.Resolve().String()
		case "file", "took":
		default:
			line += " " + a.String()
			attrs[a.Key] = a.Value.String()
		}
	}
	l.note("%s logs: %s", l.address, line)
	switch says := func(text string) bool { return strings.Contains(line, text) }; {
	case says("has lost its lease;"):
		l.count("lapsed lease")
		l.lapsed = true
		l.runs.spoil(l.server)
	case says("its worlds are frozen"):
		l.count("frozen node")
	case says("has its lease again"):
		l.count("thawed node")
	case says("its worlds are taken over"):
		l.count("take-over")
	case says("has been recovered from its journal"):
		l.noteRecovery(attrs["world"], attrs["commands"] != "0")
	case says("journal cannot be replayed"):
		l.count("fallback")
		if r := l.runs.latest(worldID(attrs["world"])); r == nil || !r.mayLose {
			l.fail("journal", "%s logged: %s", l.address, line)
		}
	case says("panic: " + flawText):
		l.fail("containment", "%s logged: %s\n%s", l.address, line, stack)
	case attrs["panic"] == flawText:
		l.count("panic: " + attrs["outcome"])
	case strings.Contains(strings.ToLower(attrs["mistake"]), "jinx"):
		l.count("mistake: " + attrs["outcome"])
	case attrs["blocked"] != "":
		l.count("blocked: " + attrs["outcome"])
	case says("panic: "), attrs["panic"] != "", attrs["mistake"] != "", slices.ContainsFunc(alarms, says):
		l.fail("log", "%s logged: %s\n%s", l.address, line, stack)
	}
	return nil
}
