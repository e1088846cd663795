package integration_test

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/linksim"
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

// crossing is a stage that has both transports, on the fake clock.
type crossing struct {
	*stage
	*ether
	tcp, udp *linksim.Network // of each client
	outages  atomic.Int32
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
	return x.connectWith(x.rules, options)
}

// enter fails unless the player's world is in view within a time, over a transport.
func (x *crossing) enter(within time.Duration, over client.Transport) *client.Client {
	x.t.Helper()
	x.start()
	began := time.Now()
	c, err := x.tryEnter(client.Options{})
	must(x.t, err)
	if took := time.Since(began); took > within || c.Transport() != over {
		x.t.Fatalf("joined after %v over %s, want %v and %s", took, c.Transport(), within, over)
	}
	return c
}

func (x *crossing) want(c *client.Client, over client.Transport, outages int32) {
	x.t.Helper()
	synctest.Wait()
	if c.State() != client.Connected || c.Transport() != over || x.outages.Load() != outages || x.diary.count("leave") > 0 {
		x.t.Fatalf("%v over %s after %d outages, want %s after %d\n%s", c.State(), c.Transport(), x.outages.Load(), over, outages, x.diary)
	}
}

func TestClientTakesWebTransportAndKeepsIt(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		ann := x.enter(150*time.Millisecond, client.WebTransport)
		x.do(ann, Order{Verb: "add"})
		time.Sleep(time.Minute)
		x.want(ann, client.WebTransport, 0)
		ann.Close()
		x.diary.await(t, "leave")
	})
}

func TestClientFallsBackWithoutAWaitWhereUDPIsBlockedOrNotOffered(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		x.block(true)
		ann := x.enter(140*time.Millisecond, client.WebSocket)
		_, err := x.tryEnter(client.Options{Transport: client.WebTransport})
		wantText(t, err.Error(), "WebTransport to UDP 127.0.0.1:1")
		x.want(ann, client.WebSocket, 0)
	})
	atCrossing(t, func(t *testing.T, x *crossing) {
		_, x.stage.udp = x.stage.udp.Close(), nil
		x.enter(40*time.Millisecond, client.WebSocket)
		_, err := x.tryEnter(client.Options{Transport: client.WebTransport})
		wantText(t, err.Error(), "does not offer WebTransport")
		_, err = x.tryEnter(client.Options{Transport: "pigeon"})
		wantText(t, err.Error(), `"pigeon" is not a transport`)
	})
}

func TestClientMovesToAWebTransportThatComesLateAndLosesNoCommand(t *testing.T) {
	atCrossing(t, func(t *testing.T, x *crossing) {
		x.udp.RoundTrip = 300 * time.Millisecond
		ann := x.enter(140*time.Millisecond, client.WebSocket)
		self := ann.View().Self()
		for range 60 {
			x.do(ann, Order{Verb: "add", N: 1})
			wantEqual(t, "the state", ann.State(), client.Connected)
		}
		x.want(ann, client.WebTransport, 0)
		wantEqual(t, "the entity and its tally", [2]int{int(ann.View().Self()), int(tally(ann.View()))}, [2]int{int(self), 60})
	})
}

func TestClientCarriesOnOverWebSocketWhenUDPIsBlockedAfterTheHandshake(t *testing.T) {
	for name, c := range map[string]struct {
		block  func(*ether)
		within time.Duration
	}{
		"both ways":          {func(e *ether) { e.block(true) }, 2500 * time.Millisecond},
		"from the server":    {func(e *ether) { e.down.Store(true) }, 2500 * time.Millisecond},
		"towards the server": {func(e *ether) { e.up.Store(true) }, 3700 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			atCrossing(t, func(t *testing.T, x *crossing) {
				ann := x.enter(time.Second, client.WebTransport)
				self, began := ann.View().Self(), time.Now()
				c.block(x.ether)
				x.do(ann, Order{Verb: "add", N: 1})
				if took := time.Since(began); took > c.within {
					t.Errorf("back after %v", took)
				}
				x.block(false)
				time.Sleep(55 * time.Second)
				x.want(ann, client.WebSocket, 1)
				time.Sleep(10 * time.Second)
				x.want(ann, client.WebTransport, 1)
				wantEqual(t, "the entity and its tally", [2]int{int(ann.View().Self()), int(tally(ann.View()))}, [2]int{int(self), 1})
			})
		})
	}
}

func TestClientJoinsWhereverAFirewallCutsItsFlowShort(t *testing.T) {
	for lifespan := time.Millisecond; lifespan < 100*time.Millisecond; lifespan += 10 * time.Millisecond {
		atCrossing(t, func(t *testing.T, x *crossing) {
			x.lifespan = lifespan
			ann, err := x.tryEnter(client.Options{})
			must(t, err)
			time.Sleep(3 * time.Second)
			x.do(ann, Order{Verb: "add"})
			wantEqual(t, "the transport", ann.Transport(), client.WebSocket)
		})
	}
}

func TestClientDoesNotFlapBehindSuchAFirewall(t *testing.T) {
	for lifespan, outages := range map[time.Duration]int32{300 * time.Millisecond: 1, 10 * time.Second: 2} { // the first never lasts through a probation
		atCrossing(t, func(t *testing.T, x *crossing) {
			x.lifespan = lifespan
			ann, err := x.tryEnter(client.Options{})
			must(t, err)
			time.Sleep(150 * time.Second)
			x.want(ann, client.WebSocket, outages)
			wantEqual(t, "dials", x.dials(), 2)
		})
	}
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
