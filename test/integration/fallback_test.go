package integration_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/chooser"
	"github.com/orrery/orrery/internal/net/dial"
	"github.com/orrery/orrery/internal/net/linksim"
	"github.com/orrery/orrery/internal/net/wire"
)

// ether is a UDP network in memory, with the server at port 1.
type ether struct {
	up, down atomic.Bool   // blocked, towards the server or from it
	lifespan time.Duration // if set, nothing reaches a client's socket once it is this old

	mu      sync.Mutex
	sockets []*etherSocket
}

type etherSocket struct {
	net.PacketConn
	ether  *ether
	addr   *net.UDPAddr
	inbox  chan etherPacket
	closed chan struct{}
	close  func()
	born   time.Time
}

type etherPacket struct {
	bytes []byte
	from  net.Addr
}

func (e *ether) socket(link *linksim.Network) net.PacketConn {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := &etherSocket{ether: e, inbox: make(chan etherPacket, 1024), closed: make(chan struct{}), born: time.Now()}
	s.addr, s.close = &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: len(e.sockets) + 1}, sync.OnceFunc(func() { close(s.closed) })
	e.sockets = append(e.sockets, s)
	return link.PacketConn(s)
}

func (e *ether) block(blocked bool) {
	e.up.Store(blocked)
	e.down.Store(blocked)
}

func (e *ether) dials() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.sockets) - 1
}

func (s *etherSocket) WriteTo(b []byte, addr net.Addr) (int, error) {
	e := s.ether
	e.mu.Lock()
	defer e.mu.Unlock()
	to := e.sockets[addr.(*net.UDPAddr).Port-1]
	if up := to == e.sockets[0]; up && e.up.Load() || !up && (e.down.Load() || e.lifespan > 0 && time.Since(to.born) > e.lifespan) {
		return len(b), nil
	}
	select {
	case to.inbox <- etherPacket{bytes.Clone(b), s.addr}:
	default:
	}
	return len(b), nil
}

func (s *etherSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	select {
	case packet := <-s.inbox:
		return copy(b, packet.bytes), packet.from, nil
	case <-s.closed:
		return 0, nil, net.ErrClosed
	}
}

func (s *etherSocket) LocalAddr() net.Addr { return s.addr }
func (s *etherSocket) Close() error        { s.close(); return nil }

// processor stands for a server's CPU, whose load a test sets. It starts idle.
type processor struct {
	percent atomic.Int64
	used    time.Duration
	readAt  time.Time
}

func (p *processor) usage() chooser.Usage {
	if !p.readAt.IsZero() {
		p.used += time.Since(p.readAt) * time.Duration(p.percent.Load()*int64(runtime.GOMAXPROCS(0))) / 100
	}
	p.readAt = time.Now()
	return chooser.Usage{CPU: p.used, Cores: float64(runtime.GOMAXPROCS(0))}
}

// crossing is a stage that has both transports, on the fake clock.
type crossing struct {
	*stage
	*ether
	tcp, udp   *linksim.Network // of each client
	outages    atomic.Int32
	updates    atomic.Int32
	longestGap atomic.Int64 // between two updates
}

func atCrossing(t *testing.T, tell func(t *testing.T, x *crossing)) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		x := &crossing{stage: s, ether: &ether{}, udp: &linksim.Network{RoundTrip: 10 * time.Millisecond}}
		t.Cleanup(func() { time.Sleep(time.Minute) })
		s.url, s.transport, s.udp = "http://127.0.0.1", "", x.socket(&linksim.Network{})
		s.http.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := s.listener.(*pipeListener).dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return x.tcp.Conn(conn), nil
		}
		tell(t, x)
	})
}

func (x *crossing) tryEnter(options client.Options) (*client.Client, error) {
	options.Params, options.Patience = map[string]string{"name": "ann"}, time.Minute
	options.ListenUDP = func() (net.PacketConn, error) { return x.socket(x.udp), nil }
	options.OnState = func(state client.State, _ error) {
		if state == client.Reconnecting {
			x.outages.Add(1)
		}
	}
	var last time.Time
	options.OnUpdate = func() {
		if !last.IsZero() {
			x.longestGap.Store(max(x.longestGap.Load(), int64(time.Since(last))))
		}
		last = time.Now()
		x.updates.Add(1)
	}
	return x.connectWith(x.rules, options)
}

// enter connects a client that leaves its transport to the server.
func (x *crossing) enter() *client.Client {
	x.t.Helper()
	c, err := x.tryEnter(client.Options{})
	must(x.t, err)
	return c
}

// await returns how long a client took to come to a transport.
func (x *crossing) await(c *client.Client, over client.Transport) time.Duration {
	x.t.Helper()
	began := time.Now()
	for c.Transport() != over {
		if time.Since(began) > patience {
			x.t.Fatalf("the client never came to %s", over)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return time.Since(began)
}

func (x *crossing) wantNoGapOver(limit time.Duration) {
	x.t.Helper()
	if gap := time.Duration(x.longestGap.Swap(0)); gap > limit {
		x.t.Errorf("no update came for %v, want at most %v", gap, limit)
	}
}

func (x *crossing) want(c *client.Client, over client.Transport, outages int32) {
	x.t.Helper()
	synctest.Wait()
	if c.State() != client.Connected || c.Transport() != over || x.outages.Load() != outages || x.diary.count("leave") > 0 {
		x.t.Fatalf("%v over %s after %d outages, want %s after %d\n%s", c.State(), c.Transport(), x.outages.Load(), over, outages, x.diary)
	}
}

func TestCleanLinkHasDatagramsOnlyWhileTheServerIsIdleAndMissesNoTickOrCommand(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		x.tcp = x.udp
		ann := x.enter()
		first, added := ann.View().Tick(), 0
		for range 3 {
			for _, phase := range []struct {
				percent int64
				over    client.Transport
			}{{0, client.WebTransport}, {50, client.WebSocket}} {
				x.cpu.percent.Store(phase.percent)
				for range 150 {
					x.do(ann, Order{Verb: "add", N: 1})
					added++
				}
				x.want(ann, phase.over, 0)
			}
		}
		x.wantNoGapOver(34 * time.Millisecond)
		wantEqual(t, "the updates", uint64(x.updates.Load()), 1+ann.View().Tick()-first)
		wantEqual(t, "the tally", int(tally(ann.View())), added)
		ann.Close()
		x.diary.await(t, "leave")
	})
}

func TestLossyLinkSoonGetsDatagramsFromABusyServerAndKeepsThem(t *testing.T) {
	// Only its stalls give the nearer link away. Loss is random, so the test is of the median.
	for _, link := range []string{"150ms,5%", "80ms,10%"} {
		var waits []time.Duration
		for seed := range uint64(7) {
			atCrossing(t, func(t *testing.T, x *crossing) {
				x.udp = &linksim.Network{Seed: seed}
				must(t, x.udp.UnmarshalText([]byte(link)))
				x.tcp = x.udp
				x.cpu.percent.Store(60)
				ann := x.enter()
				waits = append(waits, x.await(ann, client.WebTransport))
				time.Sleep(10 * time.Second)
				x.want(ann, client.WebTransport, 0)

				x.cpu.percent.Store(100)
				x.await(ann, client.WebSocket)
				x.do(ann, Order{Verb: "add"})
				x.want(ann, client.WebSocket, 0)
			})
		}
		slices.Sort(waits)
		if median := waits[len(waits)/2]; median > 2*time.Second {
			t.Errorf("%s waited %v for datagrams", link, median)
		}
	}
}

func TestWorldThatStandsStillCostsNoPath(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		ann := x.enter()
		x.await(ann, client.WebTransport)
		for range 4 { // The last frame before some of the pauses is not a keyframe.
			time.Sleep(240 * time.Millisecond)
			x.do(ann, Order{Verb: "nap", N: 1000})
		}
		time.Sleep(time.Second)
		x.want(ann, client.WebTransport, 0)
		wantEqual(t, "dials", x.dials(), 1)
	})
}

func TestClientPlaysOnWhereUDPIsBlockedOrNotOffered(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		x.block(true)
		ann := x.enter()
		time.Sleep(time.Minute)
		x.want(ann, client.WebSocket, 0)
		x.wantNoGapOver(34 * time.Millisecond)
		wantEqual(t, "dials", x.dials(), 3)
		_, err := x.tryEnter(client.Options{Transport: client.WebTransport})
		wantText(t, err.Error(), "WebTransport to UDP 127.0.0.1:1")
	})
	atCrossing(t, func(t *testing.T, x *crossing) {
		_, x.stage.udp = x.stage.udp.Close(), nil
		ann := x.enter()
		time.Sleep(5 * time.Second)
		x.want(ann, client.WebSocket, 0)
		_, err := x.tryEnter(client.Options{Transport: client.WebTransport})
		wantText(t, err.Error(), "does not offer WebTransport")
		_, err = x.tryEnter(client.Options{Transport: "pigeon"})
		wantText(t, err.Error(), `"pigeon" is not a transport`)
	})
}

func TestClientConnectsByWebTransportWhereAProxyRefusesWebSockets(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		x.mount = func(game http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				r.Header.Del("Upgrade")
				game.ServeHTTP(w, r)
			})
		}
		x.want(x.enter(), client.WebTransport, 0)
	})
}

func TestFramesReturnToTheWebSocketWithinASecondWhenUDPIsBlocked(t *testing.T) {
	for name, block := range map[string]func(*ether){
		"both ways":          func(e *ether) { e.block(true) },
		"from the server":    func(e *ether) { e.down.Store(true) },
		"towards the server": func(e *ether) { e.up.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			atCrossing(t, func(t *testing.T, x *crossing) {
				ann := x.enter()
				x.await(ann, client.WebTransport)
				time.Sleep(time.Second)
				block(x.ether)
				x.do(ann, Order{Verb: "add", N: 1})
				time.Sleep(2 * time.Second)
				x.want(ann, client.WebSocket, 0)
				x.wantNoGapOver(time.Second)
				x.block(false)
				time.Sleep(10 * time.Second)
				x.want(ann, client.WebTransport, 0)
				wantEqual(t, "the tally", tally(ann.View()), 1)
			})
		})
	}
}

func TestClientPlaysOnWhereverAFirewallCutsItsFlowShortAndSeldomTriesAgain(t *testing.T) {
	for _, milliseconds := range []time.Duration{1, 11, 21, 31, 41, 61, 300, 10_000} {
		atCrossing(t, func(t *testing.T, x *crossing) {
			x.lifespan = milliseconds * time.Millisecond
			ann := x.enter()
			time.Sleep(100 * time.Second)
			x.do(ann, Order{Verb: "add"})
			x.want(ann, client.WebSocket, 0)
			x.wantNoGapOver(time.Second)
			wantEqual(t, "dials", x.dials(), 3)
		})
	}
}

func TestTicketOpensOnePathWhichIsNotCountedAsAConnection(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		x.options.Limits.MaxConnections = 1
		ann := x.dial()
		ann.send(wire.Marshal(&wire.Hello{Protocol: wire.Version, Session: 1, Datagrams: true}))
		expect[*wire.Welcome](ann)
		expect[*wire.Enter](ann)
		offer := expect[*wire.Offer](ann)
		dialer := dial.Dialer{
			Page:      &url.URL{Scheme: "http", Host: "127.0.0.1"},
			ListenUDP: func() (net.PacketConn, error) { return x.socket(x.udp), nil },
		}
		_, err := dialer.Path(t.Context(), &wire.Offer{Ticket: "guess", Endpoint: offer.Endpoint})
		wantText(t, fmt.Sprint(err), "403")
		path, err := dialer.Path(t.Context(), offer)
		must(t, err)
		defer path.Close()
		_, err = dialer.Path(t.Context(), offer)
		wantText(t, fmt.Sprint(err), "403")

		ann.drop()
		for err = nil; err == nil; { // The path ends with its connection.
			_, err = path.ReceiveDatagram()
		}
	})
}

func TestSaturatedServerTakesNoMoreClientsThatInsistOnWebTransport(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	atCrossing(t, func(t *testing.T, x *crossing) {
		insist := func() error {
			_, err := x.connectWith(x.rules, client.Options{
				Transport: client.WebTransport,
				Params:    map[string]string{"kind": "booth", "key": fmt.Sprint(x.dials())},
				ListenUDP: func() (net.PacketConn, error) { return x.socket(&linksim.Network{}), nil },
			})
			return err
		}
		x.cpu.percent.Store(100)
		x.start()
		time.Sleep(10 * time.Second)
		for range 100 {
			must(t, insist())
		}
		time.Sleep(300 * time.Millisecond)
		wantText(t, fmt.Sprint(insist()), "503")
		x.want(x.enter(), client.WebSocket, 0)
		x.cpu.percent.Store(50)
		time.Sleep(time.Second)
		must(t, insist())
	})
}

func TestBothTransportsCarryEveryCommandOnceOverABadLink(t *testing.T) {
	for _, over := range []client.Transport{client.WebSocket, client.WebTransport} {
		atCrossing(t, func(t *testing.T, x *crossing) {
			x.udp = &linksim.Network{RoundTrip: 150 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}
			x.tcp = x.udp
			ann, err := x.tryEnter(client.Options{Transport: over})
			must(t, err)
			for range 100 {
				x.do(ann, Order{Verb: "add", N: 1})
			}
			x.want(ann, over, 0)
			wantEqual(t, "the tally", tally(ann.View()), 100)
		})
	}
}
