package linksim

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const ms = time.Millisecond

func badLink(seed uint64) *Network {
	return &Network{RoundTrip: 150 * ms, Jitter: 20 * ms, Loss: 0.05, Seed: seed}
}

func TestNetworkIsReadOrRefusedWithTheReason(t *testing.T) {
	for text, want := range map[string]string{
		"150ms,5%": "150ms,0s,5%", "150ms, 20ms, 0.5%": "150ms,20ms,0.5%", "1s": "1s,0s,0%", "80ms,10ms": "80ms,10ms,0%",
		"": "round trip must", "150": "round trip must", "-1ms": "round trip must", "3s": "round trip must", "5%": "one or two times",
		"150ms,5": "jitter must", "150ms,80ms": "jitter must", "150ms,60%": "loss must", "150ms,NaN%": "loss must", "1s,1ms,1ms": "one or two",
	} {
		var n Network
		err := n.UnmarshalText([]byte(text))
		if err == nil && n.String() != want || err != nil && (strings.HasSuffix(want, "%") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %v and %v, want %s", text, &n, err, want)
		}
	}
}

func TestNilNetworkLeavesSocketsAsTheyAre(t *testing.T) {
	var n *Network
	tcp, udp, listener := new(net.TCPConn), new(net.UDPConn), new(net.TCPListener)
	if n.Conn(tcp) != tcp || n.PacketConn(udp) != udp || n.Listener(listener) != listener {
		t.Error("a socket was wrapped")
	}
}

// mirror is a socket that receives what it sends.
type mirror struct {
	net.PacketConn
	packets chan []byte
}

func (m mirror) WriteTo(b []byte, _ net.Addr) (int, error) { m.packets <- b; return len(b), nil }
func (m mirror) Close() error                              { close(m.packets); return nil }

func (m mirror) ReadFrom(b []byte) (int, net.Addr, error) {
	if packet, ok := <-m.packets; ok {
		return copy(b, packet), &net.UDPAddr{}, nil
	}
	return 0, nil, net.ErrClosed
}

// stamp writes the time, every 10 ms.
func stamp(count int, write func([]byte)) {
	for range count {
		write(binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixNano())))
		time.Sleep(10 * ms)
	}
}

// age returns how old a stamp is, and fails if it comes after a later one.
func age(t *testing.T, stamp []byte, last *time.Time) time.Duration {
	sent := time.Unix(0, int64(binary.BigEndian.Uint64(stamp)))
	if !sent.After(*last) {
		t.Fatal("the order was not kept")
	}
	*last = sent
	return time.Since(sent)
}

func roundTrips(t *testing.T, seed uint64) (trips []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		socket := badLink(seed).PacketConn(mirror{packets: make(chan []byte)})
		defer socket.Close()
		go stamp(4000, func(b []byte) { _, _ = socket.WriteTo(b, &net.UDPAddr{}) })
		time.AfterFunc(time.Minute, func() { _ = socket.SetReadDeadline(time.Now()) })
		var last time.Time
		for b := make([]byte, 8); ; {
			if _, _, err := socket.ReadFrom(b); errors.Is(err, os.ErrDeadlineExceeded) {
				return
			}
			trips = append(trips, age(t, b, &last))
		}
	})
	return trips
}

func TestPacketsAreDelayedAndLostBothWaysAsTheSeedSays(t *testing.T) {
	trips := roundTrips(t, 1)
	if len(trips) < 3550 || len(trips) > 3670 {
		t.Errorf("%d of 4000 came back, want about 3610", len(trips))
	}
	if low, high := slices.Min(trips), slices.Max(trips); low < 110*ms || low > 125*ms || high < 175*ms || high > 191*ms {
		t.Errorf("round trips took from %v to %v", low, high)
	}
	if !slices.Equal(trips, roundTrips(t, 1)) || slices.Equal(trips, roundTrips(t, 2)) {
		t.Error("the seed does not decide")
	}
}

func TestStreamLosesNothingButStallsBehindALostSegment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		socket, peer := net.Pipe()
		conn := (&Network{RoundTrip: 160 * ms, Loss: 0.01}).Conn(socket)
		go func() {
			time.Sleep(time.Second)
			stamp(4000, func(b []byte) { _, _ = conn.Write(b) })
			_ = conn.Close()
		}()
		var last time.Time
		counts, total := map[time.Duration]int{}, 0
		for b := make([]byte, 8); ; total++ {
			_, err := io.ReadFull(peer, b)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				t.Fatal(err)
			}
			counts[age(t, b, &last)]++
		}
		if lost := counts[280*ms]; total != 4000 || counts[80*ms] < 3000 || lost < 25 || lost > 55 || counts[270*ms] < lost-3 {
			t.Errorf("%d of 4000 came, with these delays: %v", total, counts)
		}
		time.Sleep(time.Minute)
	})
}

func TestWhatIsOnItsWayIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		socket, _ := net.Pipe()
		conn := badLink(1).Conn(socket)
		_ = conn.SetWriteDeadline(time.Now().Add(time.Minute))
		n, err := conn.Write(make([]byte, 8<<20))
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the write ended with %v, want a time-out", err)
		}
		if n > (maxSegments+2)*segmentSize {
			t.Errorf("%d bytes were taken for a peer that reads none", n)
		}
		_ = conn.Close()

		delivered := 0
		q := startDelayQueue(badLink(1).newRandomizer(), func(packet) { delivered++ })
		for range 2 * maxPackets {
			q.send(nil, &net.UDPAddr{})
		}
		q.stop()
		if delivered != maxPackets {
			t.Errorf("%d packets were kept", delivered)
		}
		time.Sleep(time.Minute)
	})
}
