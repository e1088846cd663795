package transport

import (
	"io"
	"runtime"
	"sync"
	"testing"

	"github.com/gobwas/ws"
)

func TestStalledReaderResumesAndGetsEverythingInOrder(t *testing.T) {
	eachDriver(t, Options{MaxBacklog: 16 << 20}, func(t *testing.T, r *rig) {
		client, p := r.dial()
		count := stall(p)
		for i := range count + 20 {
			if i < 20 {
				p.Send(numbered(count + i)) // joins a queue that is being written
			}
			client.want(ws.OpBinary, numbered(i))
		}
		until(t, "the backlog is gone", func() bool { return p.Backlog() == 0 })
	})
}

func TestReaderThatNeverReadsIsDroppedAndDelaysNobody(t *testing.T) {
	const limit, size = 100_000, 10_000
	eachDriver(t, Options{MaxBacklog: limit}, func(t *testing.T, r *rig) {
		_, stalled := r.dial()
		client, healthy := r.dial()
		until(t, "the reader is dropped", func() bool {
			stalled.Send(pattern(0, size))
			if stalled.Backlog() > limit+size+ws.MaxHeaderSize {
				t.Fatalf("%d bytes are waiting", stalled.Backlog())
			}
			healthy.Send([]byte("tick"))
			client.want(ws.OpBinary, []byte("tick"))
			return len(stalled.closed) > 0
		})
		stalled.wantClosed(ErrBacklog)
	})
}

func TestOneMessageMayExceedMaxBacklogAndIsNotKept(t *testing.T) {
	eachDriver(t, Options{MaxBacklog: 1000}, func(t *testing.T, r *rig) {
		client, p := r.dial()
		message := pattern(1, 1<<20)
		p.Send(message)
		clear(message)
		client.want(ws.OpBinary, pattern(1, 1<<20))
	})
}

func TestConcurrentSendersKeepTheirOwnOrder(t *testing.T) {
	const senders, each = 4, 200
	eachDriver(t, Options{MaxBacklog: 16 << 20}, func(t *testing.T, r *rig) {
		client, p := r.dial()
		var wg sync.WaitGroup
		defer wg.Wait()
		for sender := range senders {
			wg.Go(func() {
				for i := range each {
					p.Send(pattern(sender, 1+i*7))
				}
			})
		}
		var next [senders]int
		for range senders * each {
			_, got := client.read()
			sender := int(got[0])
			if string(got) != string(pattern(sender, 1+next[sender]*7)) {
				t.Fatalf("message %d of sender %d is wrong", next[sender], sender)
			}
			next[sender]++
		}
	})
}

// BenchmarkSend sends 60 bytes to each of many clients, as a tick does, and waits until the kernel has them.
func BenchmarkSend(b *testing.B) {
	const clients, ticksBetweenReads, size = 200, 50, 60
	for _, driver := range []string{"epoll", "batched", "portable"} {
		b.Run(driver, func(b *testing.B) {
			r := newRig(b, driver, Options{})
			var readers [clients]*raw
			var peers [clients]*peer
			for i := range clients {
				readers[i], peers[i] = r.dial()
			}
			message, buf := pattern(0, size), make([]byte, ticksBetweenReads*(2+size))
			b.ReportAllocs()
			for sent := 1; b.Loop(); sent++ {
				peers[sent%clients].Send(message)
				if sent%clients == 0 {
					if driver == "batched" {
						r.EndBurst()
						r.BeginBurst()
					}
					for _, p := range peers {
						for p.Backlog() > 0 {
							runtime.Gosched()
						}
					}
				}
				if sent%(clients*ticksBetweenReads) == 0 {
					b.StopTimer()
					for _, c := range readers {
						_, err := io.ReadFull(c.reader, buf)
						must(b, err)
					}
					b.StartTimer()
				}
			}
		})
	}
}
