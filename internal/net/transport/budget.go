package transport

import (
	"fmt"
	"math"
	"time"

	"github.com/gobwas/ws"
	"golang.org/x/time/rate"
)

const (
	// byteRate is how many bytes a second are read from a client's stream, unless MaxMessage is
	// more. Clients limit themselves to half of it.
	byteRate = 256 << 10
	// datagramRate is the limit on bytes a second in datagrams. It is higher because each act is
	// repeated in many of them.
	datagramRate = 1 << 20
	// idleFrameRate is the limit on frames a second that carry no message.
	idleFrameRate = 50
	// burstSeconds is how many seconds' worth of datagrams or idle frames may arrive at once.
	burstSeconds = 4
	// stallSeconds is how many seconds' worth of bytes may arrive at once on the stream, where
	// everything that was sent during a stall arrives together.
	stallSeconds = 20
)

// budget limits the work that a client can cause without its Receiver seeing a message.
type budget struct {
	bytes      *rate.Limiter
	datagrams  *rate.Limiter // Created at the first datagram, and used only by their reader.
	idleFrames *rate.Limiter // Limits pings, pongs, and all that is empty, TLS records included.
}

func newBudget(maxMessage int) budget {
	bytes := max(byteRate, min(maxMessage, math.MaxInt/stallSeconds))
	return budget{
		bytes:      rate.NewLimiter(rate.Limit(bytes), bytes*stallSeconds),
		idleFrames: rate.NewLimiter(idleFrameRate, idleFrameRate*burstSeconds),
	}
}

// spendBytes counts bytes from the stream, and returns how long to stop reading it. That slows the
// client down without losing anything.
func (b *budget) spendBytes(now time.Time, n int) (pause time.Duration) {
	if b.bytes.AllowN(now, n) {
		return 0
	}
	return b.bytes.ReserveN(now, n).DelayFrom(now)
}

func (b *budget) spendDatagram(now time.Time, n int) *violation {
	if n > MaxDatagram {
		reason := fmt.Sprintf("a datagram may have at most %d bytes", MaxDatagram)
		return &violation{ws.StatusMessageTooBig, reason}
	}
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
