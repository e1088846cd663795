package transport

import (
	"math"
	"time"

	"github.com/gobwas/ws"
	"golang.org/x/time/rate"
)

const (
	byteRate      = 256 << 10 // a second, or MaxMessage if that is more; clients pace themselves to half of it
	datagramRate  = 1 << 20   // bytes a second; each act is repeated in many datagrams
	idleFrameRate = 50        // a second
	burstSeconds  = 4         // this many seconds' worth may come at once
	stallSeconds  = 20        // or this many on the stream, where all that was sent during a stall arrives together
)

// budget limits the work that a client can cause without its Receiver seeing a message.
type budget struct {
	bytes      *rate.Limiter
	datagrams  *rate.Limiter // nil until one has come; only their reader uses it
	idleFrames *rate.Limiter // pings, pongs, and empty fragments, messages and datagrams
}

func newBudget(maxMessage int) budget {
	bytes := max(byteRate, min(maxMessage, math.MaxInt/stallSeconds))
	return budget{
		bytes:      rate.NewLimiter(rate.Limit(bytes), bytes*stallSeconds),
		idleFrames: rate.NewLimiter(idleFrameRate, idleFrameRate*burstSeconds),
	}
}

// spendBytes returns how long the stream must now go unread, which slows its client down and loses nothing.
func (b *budget) spendBytes(now time.Time, n int) (pause time.Duration) {
	if b.bytes.AllowN(now, n) {
		return 0
	}
	return b.bytes.ReserveN(now, n).DelayFrom(now)
}

func (b *budget) spendDatagram(now time.Time, n int) *violation {
	if b.datagrams == nil {
		b.datagrams = rate.NewLimiter(datagramRate, datagramRate*burstSeconds)
	}
	if !b.datagrams.AllowN(now, n) {
		return &violation{ws.StatusPolicyViolation, "too many bytes a second in datagrams"}
	}
	return nil
}

func (b *budget) spendIdleFrame(now time.Time) *violation {
	if !b.idleFrames.AllowN(now, 1) {
		return &violation{ws.StatusPolicyViolation, "too many pings, pongs or empty fragments"}
	}
	return nil
}
