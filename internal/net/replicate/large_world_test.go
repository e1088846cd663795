package replicate_test

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/net/replicate"
	"github.com/orrery/orrery/internal/net/session"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

// discardingSocket counts the updates that it is sent, for its client to acknowledge.
type discardingSocket struct {
	conn    *session.Conn
	updates uint64
}

func (s *discardingSocket) Send(message []byte) {
	if wire.IsUpdate(message) {
		s.updates++
	}
}
func (*discardingSocket) Allow(int)           {}
func (*discardingSocket) Clogged() bool       { return false }
func (*discardingSocket) Close(*wire.Goodbye) {}

// field is a world in which everything moves, as in the crowd workload's scene of that name. It has
// ten other entities for each player, and about 100 in each view.
type field struct {
	*rig
	rand   *rand.Rand
	side   float64
	movers []sim.Entity
	now    time.Time
	left   tick.Seat // The last seat that has left.
}

func newField(t testing.TB, players int, clientOf func(*field, tick.Seat) replicate.Client) *field {
	f := &field{rig: newRig(t), rand: rand.New(rand.NewPCG(1, 2)), now: time.Unix(1, 0)}
	f.side = 32 * sectorSize * math.Sqrt(float64(players)/200)
	f.stream = replicate.NewStream(f.manifest, f.codec, 7, func(seat tick.Seat) replicate.Client {
		return clientOf(f, seat)
	})
	for i := range players {
		f.in.Joins = append(f.in.Joins, tick.Join{Seat: tick.Seat(i + 1), Player: fmt.Sprint(i)})
	}
	f.step(1)
	for i := range players {
		f.movers = append(f.movers, f.PlayerEntity(sim.PlayerID(fmt.Sprint(i))))
	}
	for range 10 * players {
		f.movers = append(f.movers, f.Spawn())
	}
	for _, e := range f.movers {
		f.Add(e, sim.Position{X: f.side * f.rand.Float64(), Y: f.side * f.rand.Float64()})
		f.turn(e)
	}
	return f
}

// turn gives an entity a new direction, which leads back if it has left the field.
func (f *field) turn(e sim.Entity) {
	const speed = 200.0 / 256 * sectorSize
	y, x := math.Sincos(2 * math.Pi * f.rand.Float64())
	at := sim.Col[sim.Position](f.World).Get(e)
	if min(at.X, at.Y) < 0 || max(at.X, at.Y) > f.side {
		x, y = math.Copysign(x, f.side/2-at.X), math.Copysign(y, f.side/2-at.Y)
	}
	f.Add(e, motion.Velocity{X: speed * x, Y: speed * y})
}

// nextTick runs a tick in which one entity in thirty turns.
func (f *field) nextTick() *tick.Out {
	for range len(f.movers) / 30 {
		f.turn(f.movers[f.rand.IntN(len(f.movers))])
	}
	f.now = f.now.Add(time.Second / 30)
	out := (*world.World)(f.World).Step(f.in)
	f.in = tick.In{}
	return &out
}

// leave has the players who joined first leave in the next tick.
func (f *field) leave(count int) {
	for range count {
		f.left++
		f.in.Leaves = append(f.in.Leaves, tick.Leave{Seat: f.left})
	}
	f.movers = f.movers[count:]
}

func (f *field) publish(out *tick.Out) {
	f.stream.Apply(out)
	f.stream.Flush(f.now)
}

// connect returns the visit of a real session whose client is on a discarding socket.
func (f *field) connect(socket *discardingSocket) *session.Visit {
	socket.conn = session.NewConn(socket, "test", f.manifest, f.now)
	hello := fmt.Appendf(nil, `{"type":"hello","protocol":%d,"session":1}`, wire.Version)
	s := &session.Session{}
	s.Attach(socket.conn, socket.conn.Receive(hello, f.now).Hello, wire.Welcome{})
	visit := s.BeginVisit(wire.Enter{TickRate: 30}, nil, nil, false)
	s.SendEnter()
	return visit
}

// BenchmarkLargeWorld times the coding and sending of one tick of a world, without the tick itself.
// Run it with -cpu 1,2 to see what a second core gains.
func BenchmarkLargeWorld(b *testing.B) {
	const players = 4000
	var sockets []*discardingSocket
	f := newField(b, players, func(f *field, _ tick.Seat) replicate.Client {
		sockets = append(sockets, &discardingSocket{})
		return f.connect(sockets[len(sockets)-1])
	})
	f.stream.ShareWork(scheduler.NewPool(nil))
	nextTick := func() *tick.Out {
		for _, s := range sockets {
			s.conn.Receive(wire.Request{Kind: wire.Ack, Ack: s.updates}.Append(nil), f.now)
		}
		return f.nextTick()
	}
	for range 5 {
		f.publish(nextTick())
	}
	f.stream.TakeSkipped()
	for b.Loop() {
		b.StopTimer()
		out := nextTick()
		b.StartTimer()
		f.publish(out)
	}
	same(b, "frames skipped", f.stream.TakeSkipped(), 0)
}

// hasher keeps a hash of all that it is sent. Some hashers miss frames, and some take datagrams.
type hasher struct {
	onlooker
	stride uint64
	hash   uint32
}

func (h *hasher) Ready(frame replicate.FrameInfo) (epoch, acked uint64, ready bool) {
	epoch, acked, _ = h.onlooker.Ready(frame)
	return epoch, acked, frame.Tick%h.stride == 0
}

func (h *hasher) Update(frame *wire.Frame) bool {
	h.hash = crc32.Update(h.hash, crc32.IEEETable, frame.FullUpdate())
	return h.onlooker.Update(frame)
}

func TestWorkersSendTheSameBytesAndCodeFewChunksTwice(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	type outcome struct {
		Hashes         []uint32
		Bits           replicate.BitCounts
		Skipped, Cells int
	}
	const players = 400
	play := func(workers replicate.Workers) (o outcome, chunks int, senders []int) {
		hashers := make([]hasher, 2*players)
		f := newField(t, players, func(_ *field, seat tick.Seat) replicate.Client {
			hashers[seat] = hasher{onlooker: onlooker{late: uint64(seat % 2 * 3)}, stride: uint64(1 + seat%5/4)}
			return &hashers[seat]
		})
		f.stream.ShareWork(workers)
		for i := range 140 {
			switch i {
			case 30: // These enter between two divisions of the viewers.
				f.in.Joins = []tick.Join{{Seat: players + 1, Player: "ann"}, {Seat: players + 2, Player: "bob"}}
			case 40, 100:
				f.leave(players / 5)
			}
			if i%8 == 0 { // This makes changes enough for several workers.
				for _, e := range f.movers[:2000] {
					f.turn(e)
				}
			}
			f.stream.Apply(f.nextTick())
			if i%10 == 0 {
				f.stream.FlushAndMeasure(f.now, &o.Bits)
			} else {
				f.stream.Flush(f.now)
			}
			chunks += f.stream.Coded()
			senders = append(senders, f.stream.Senders())
		}
		for _, h := range hashers {
			o.Hashes = append(o.Hashes, h.hash)
		}
		o.Skipped, o.Cells = f.stream.TakeSkipped(), f.stream.Cells()
		return o, chunks, slices.Compact(senders)
	}

	want, fewest, senders := play(scheduler.NewManual(time.Time{}))
	same(t, "senders under a manual executor", senders, []int{0})
	got, chunks, senders := play(scheduler.NewPool(nil))
	same(t, "senders as players leave", senders, []int{3, 2, 0})
	same(t, "what clients got", got, want)
	if chunks > fewest*5/4 {
		t.Errorf("%d chunks were coded, and %d without workers", chunks, fewest)
	}
}
