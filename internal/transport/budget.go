package transport

import (
	"math"
	"time"

	"github.com/gobwas/ws"
	"golang.org/x/time/rate"
)

const (
	byteRate      = 256 << 10 // a second, or MaxMessage if that is more
	idleFrameRate = 50        // a second
	burstSeconds  = 4         // this many seconds' worth may come at once
)

// budget limits the work that a client can cause without its Receiver seeing a message.
type budget struct {
	bytes      *rate.Limiter
	idleFrames *rate.Limiter // pings, pongs, and empty fragments, messages and datagrams
}

func newBudget(maxMessage int) budget {
	bytes := max(byteRate, min(maxMessage, math.MaxInt/burstSeconds))
	return budget{
		bytes:      rate.NewLimiter(rate.Limit(bytes), bytes*burstSeconds),
		idleFrames: rate.NewLimiter(idleFrameRate, idleFrameRate*burstSeconds),
	}
}

func (b budget) spendBytes(now time.Time, n int) *violation {
	if !b.bytes.AllowN(now, n) {
		return &violation{ws.StatusPolicyViolation, "too many bytes a second"}
	}
	return nil
}

func (b budget) spendIdleFrame(now time.Time) *violation {
	if !b.idleFrames.AllowN(now, 1) {
		return &violation{ws.StatusPolicyViolation, "too many pings, pongs or empty fragments"}
	}
	return nil
}
