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
	visit   visit
	room    *room
	claim   *claim
	seat    tick.Seat
	entered bool // written by the follower, under the node's mu
}

func (m *member) Enter(self uint64) uint64 {
	m.node.mu.Lock()
	m.entered = true
	m.node.mu.Unlock()
	if m.room.keeper != nil {
		m.room.keeper.alert(m.seat, m.claim.player)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	kind := m.room.kind
	enter := &wire.Enter{
		Epoch: m.gate.Enter(), Kind: kind.Name, Key: m.room.id.Key, TickRate: kind.TickRate, Self: self, Side: kind.Side(),
		RolledBack: m.visit.rolledBack,
	}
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
	m.dismiss(replicate.Goodbye(leave))
	m.node.mu.Lock()
	defer m.node.mu.Unlock()
	delete(m.room.members, m.seat)
	m.room.emptied = time.Now()
	if !m.entered || m.room.kind.Unsaved { // otherwise the keeper releases it, after the save
		m.node.releaseLocked(m.claim)
	}
}

// comeBack brings a member of a failed room into the world that is restored in its place.
func (m *member) comeBack() {
	m.mu.Lock()
	m.gate.Exit()
	m.mailbox = nil
	m.mu.Unlock()
	m.visit.newcomer, m.visit.rolledBack = false, m.visit.rolledBack || m.entered
	m.node.enter(m.visit, m.claim)
}
