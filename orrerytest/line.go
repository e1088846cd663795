package orrerytest

import (
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/gate"
	"github.com/orrery/orrery/internal/replicate"
	"github.com/orrery/orrery/internal/tick"
	"github.com/orrery/orrery/internal/wire"
)

// line is a player as the world's stream sees them: a connection that delivers at once.
type line Player

func (l *line) Enter(self uint64) uint64 {
	w := l.game.world
	enter := &wire.Enter{Epoch: l.gate.Enter(), Kind: w.Kind().Name, Key: w.Key(), TickRate: w.Kind().TickRate, Self: self, Side: w.Kind().Side()}
	(*Player)(l).receive(wire.Marshal(enter))
	return enter.Epoch
}

func (l *line) Ready() bool { return !l.stalled }

func (l *line) Update(message []byte) {
	l.gate.Window.Sent()
	l.received += len(message)
	(*Player)(l).receive(message)
}

func (l *line) Overflow(reason string) { (*Player)(l).dismiss(wire.NewGoodbye(wire.Slow, reason)) }

func (l *line) Left(leave tick.Leave) {
	l.left = true
	(*Player)(l).dismiss(replicate.Goodbye(leave))
}

func (p *Player) receive(message []byte) {
	if p.gone != nil {
		return
	}
	outcome, err := p.replica.Receive(message)
	if err != nil {
		p.game.t.Fatal(err)
	}
	for _, notice := range outcome.Notices {
		switch {
		case notice.Value != nil:
			p.messages = append(p.messages, notice)
		case notice.Error != "":
			p.answer(notice.Command, &client.Error{Code: "rejected", Reason: notice.Error})
		default:
			p.answer(notice.Command, nil)
		}
	}
}

func (p *Player) send(message []byte) {
	if p.gone == nil {
		p.obey(p.gate.Receive(message, p.game.now()))
	}
}

// tend is the heartbeat and the server's watch over it, once a tick.
func (p *Player) tend() {
	if !p.stalled {
		p.send(p.replica.Ack())
	}
	if p.gone == nil {
		p.obey(p.gate.Check(p.game.now(), false))
	}
}

func (p *Player) obey(verdict gate.Verdict) {
	for _, act := range verdict.Acts {
		if !p.mailbox.Post(act) {
			p.refuse(p.gate.Bounce(act))
		}
	}
	if verdict.Refused != nil {
		p.refuse(verdict.Refused)
	}
	if verdict.Goodbye != nil {
		p.dismiss(verdict.Goodbye)
	}
}

func (p *Player) refuse(refused *wire.Refused) {
	if refused.Command == 0 {
		p.game.t.Errorf("the server refused a message: %s", refused.Reason)
	}
	p.answer(refused.Command, &client.Error{Code: string(refused.Code), Reason: refused.Reason})
}

func (p *Player) answer(command uint64, err error) {
	if result := p.pending[command]; result != nil {
		*result = Result{Done: true, Err: err}
		delete(p.pending, command)
	}
}

func (p *Player) dismiss(goodbye *wire.Goodbye) {
	p.end(&client.Error{Code: string(goodbye.Code), Reason: goodbye.Reason, Retry: goodbye.Retry}, tick.Dropped)
}

func (p *Player) end(why error, cause tick.Cause) {
	if p.gone != nil {
		return
	}
	if p.gone = why; p.mailbox != nil {
		p.mailbox.Leave(cause)
	}
	for command := range p.pending {
		p.answer(command, why)
	}
}
