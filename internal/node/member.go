package node

import (
	"log/slog"
	"time"

	"github.com/orrery/orrery/internal/replicate"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// member is a connection with a seat, as its room's stream sees it.
type member struct {
	*connection
	room *room
	seat tick.Seat
}

func (m *member) Enter(self uint64) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	kind := m.room.kind
	enter := &wire.Enter{Epoch: m.gate.Enter(), Kind: kind.Name, Key: m.room.id.Key, TickRate: kind.TickRate, Self: self, Side: kind.Side()}
	m.socket.Send(wire.Marshal(enter))
	return enter.Epoch
}

func (m *member) Ready() bool { return m.gate.Window.Open(m.room.kind.TickRate) && !m.clogged() }

func (m *member) Update(message []byte) {
	m.gate.Window.Sent()
	m.socket.Send(message)
}

func (m *member) Overflow(reason string) {
	m.node.log.Limited(slog.LevelInfo, "disconnected a client", string(wire.Slow), "code", wire.Slow, "reason", reason)
	m.dismiss(wire.NewGoodbye(wire.Slow, reason))
}

func (m *member) Left(leave tick.Leave) {
	m.node.mu.Lock()
	delete(m.room.members, m.seat)
	m.room.emptied = time.Now()
	m.node.mu.Unlock()
	m.dismiss(replicate.Goodbye(leave))
}
