package transport

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
)

func TestFragmentsAndAPingArriveAByteAtATime(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		r.echo()
		client, _ := r.dial()
		pacer, _ := r.dial()
		for _, b := range slices.Concat(
			fragment(ws.OpText, "a\xe2\x82"), final(ws.OpPing, "hi"), final(ws.OpContinuation, "\xac"),
		) {
			client.write([]byte{b})
			pacer.write(final(ws.OpBinary, "")) // a round trip, in which the server reads that byte alone
			pacer.want(ws.OpBinary, nil)
		}
		client.want(ws.OpPong, []byte("hi"))
		client.want(ws.OpBinary, []byte("a€"))
	})
}

func TestBytesSentWithTheRequestAreNotLost(t *testing.T) {
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		second := final(ws.OpBinary, "second")
		client, p := r.dial(slices.Concat(final(ws.OpBinary, "first"), second[:8])...)
		p.wantMessage("first")
		client.write(second[8:])
		p.wantMessage("second")
	})
}

func TestViolationIsAnsweredWithItsStatus(t *testing.T) {
	reservedBit := header(ws.OpBinary, true, 0)
	reservedBit.Rsv = 4
	cases := map[string]struct {
		bytes  []byte
		status ws.StatusCode
	}{
		"unmasked":           {[]byte{0x82, 0}, 1002},
		"reserved bit":       {encode(reservedBit, ""), 1002},
		"reserved opcode":    {final(3, ""), 1002},
		"reserved control":   {final(11, ""), 1002},
		"long ping":          {final(ws.OpPing, strings.Repeat("x", 126)), 1002},
		"fragmented ping":    {fragment(ws.OpPing, ""), 1002},
		"stray continuation": {final(ws.OpContinuation, "x"), 1002},
		"nested message":     {slices.Concat(fragment(ws.OpText, ""), final(ws.OpText, "x")), 1002},
		"padded length":      {[]byte{0x82, 0xfe, 0, 1, 0, 0, 0, 0, 0}, 1002},
		"negative length":    {[]byte{0x82, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 1002},
		"half a status":      {final(ws.OpClose, "x"), 1002},
		"status 999":         {closeFrame(999, ""), 1002},
		"status 1005":        {closeFrame(1005, ""), 1002},
		"status 5000":        {closeFrame(5000, ""), 1002},
		"bad reason":         {closeFrame(1000, "\xff"), 1007},
		"bad text":           {final(ws.OpText, "\xe2\x82"), 1007},
		"large header alone": {encode(header(ws.OpBinary, true, 11), ""), 1009},
		"large in total":     {slices.Concat(fragment(ws.OpBinary, "123456"), encode(header(ws.OpContinuation, false, 5), "")), 1009},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			eachDriver(t, Options{MaxMessage: 10}, func(t *testing.T, r *rig) {
				client, p := r.dial()
				client.write(final(ws.OpBinary, "just right"), c.bytes)
				if client.wantClose(c.status) == "" {
					t.Error("no reason was given")
				}
				p.wantMessage("just right")
				if c.status == ws.StatusMessageTooBig {
					p.wantClosed(ErrTooLarge)
				} else {
					p.wantClosed(ErrProtocol)
				}
				if len(p.messages) > 0 {
					t.Error("the offending message was received")
				}
			})
		})
	}
}

func TestFloodIsDisconnectedWhileOthersAreServed(t *testing.T) {
	floods := map[string][]byte{
		"pings":           final(ws.OpPing, ""),
		"pongs":           final(ws.OpPong, ""),
		"empty fragments": fragment(ws.OpContinuation, ""),
	}
	for name, frames := range floods {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachDriver(t, Options{}, func(t *testing.T, r *rig) {
				r.onAccept = func(p *peer) { p.onReceive = func([]byte) {} }
				flooder, flooded := r.dial(fragment(ws.OpBinary, "x")...)
				r.echo()
				other, _ := r.dial()
				burst := bytes.Repeat(frames, 250)
				flooder.write(burst)
				other.write(final(ws.OpBinary, "still here"))
				other.want(ws.OpBinary, []byte("still here"))
				flooder.wantClose(ws.StatusPolicyViolation)
				flooded.wantClosed(ErrProtocol)
			})
		})
	}
}

func TestClientOverItsRateOfBytesIsSlowedAndLosesNothing(t *testing.T) {
	t.Parallel()
	const size, count = 32 << 10, byteRate * (stallSeconds + 1) / (32 << 10)
	eachDriver(t, Options{}, func(t *testing.T, r *rig) {
		arrived := make(chan struct{}, count)
		r.onAccept = func(p *peer) { p.onReceive = func([]byte) { arrived <- struct{}{} } }
		began := time.Now()
		sender, _ := r.dial()
		sender.write(bytes.Repeat(final(ws.OpBinary, strings.Repeat("x", size)), count))
		for range count {
			<-arrived
		}
		if took := time.Since(began); took < time.Second/2 { // A busy machine only makes it longer.
			t.Errorf("a second's worth beyond the burst was read in %v", took)
		}
	})
}
