package bus

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/internal/cluster/bus/natstest"
)

const patience = 30 * time.Second

// node is a bus, with what it has been told and what it has heard. It answers a message with 100 times as much.
type node struct {
	*Bus
	t       *testing.T
	changes chan error
	heard   chan string
}

func join(t *testing.T, url string, id int64) node {
	n := node{t: t, changes: make(chan error, 1000), heard: make(chan string, 1000)}
	var err error
	n.Bus, err = Dial(url, func(err error) { n.changes <- err })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	n.SetSecret([]byte("secret"))
	n.Listen(id, func(message []byte, reply func([]byte)) {
		n.heard <- string(message)
		reply([]byte(strings.Repeat(string(message), 100)))
	})
	n.awaitUp()
	return n
}

func next[T any](t *testing.T, from chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

// awaitUp returns once the server has the node's subscriptions.
func (n node) awaitUp() {
	n.t.Helper()
	for err := ErrDown; err != nil; {
		err = next(n.t, n.changes)
	}
	if err := n.conn.Load().Flush(); err != nil {
		n.t.Fatal(err)
	}
}

func (n node) tell(to int64, text string) {
	n.t.Helper()
	if err := n.Tell(to, []byte(text)); err != nil {
		n.t.Fatal(err)
	}
}

func (n node) hears(want string) {
	n.t.Helper()
	if got := next(n.t, n.heard); got != want {
		n.t.Fatalf("heard %q, want %q", got, want)
	}
}

func wantNoOutage(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || errors.Is(err, ErrDown) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %q and no outage", err, words)
	}
}

func TestWhatIsTooLargeIsReportedAndCostsNothingElse(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "max_payload: 1000")
	a, b := join(t, server.URL, 1), join(t, server.URL, 2)
	a.tell(2, strings.Repeat("x", 1001))
	a.tell(2, "small")
	b.hears("small")
	wantNoOutage(t, next(t, a.changes), "max_payload")

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for _, size := range []int{11, 1001} { // the answer, and then the question
		_, err := a.Ask(ctx, 2, make([]byte, size))
		wantNoOutage(t, err, "max_payload")
	}
	if answer, err := a.Ask(ctx, 2, make([]byte, 9)); len(answer) != 900 {
		t.Fatal(len(answer), err)
	}
}

func TestAConnectionThatNATSEndsWithAnErrorIsMadeAgain(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	a, b := join(t, server.URL, 1), join(t, server.URL, 2)
	server.Reload("max_payload: 1000") // of which clients are not told
	a.tell(2, strings.Repeat("x", 1001))
	if err := next(t, a.changes); !errors.Is(err, ErrDown) {
		t.Fatal(err)
	}
	a.awaitUp()
	a.tell(2, "there")
	b.hears("there")
	b.tell(1, "and back")
	a.hears("and back")
}

func TestAnAnswerCountsOnlyFromANodeAndForItsOwnQuestion(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	a := join(t, server.URL, 1)
	stranger, err := nats.Connect(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close()
	_, err = stranger.Subscribe(a.cluster.Load().subject(2), func(m *nats.Msg) { _ = m.Respond(m.Data) })
	if err := errors.Join(err, stranger.Flush()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if answer, err := a.Ask(ctx, 2, []byte("echo")); !errors.Is(err, errUnsigned) {
		t.Fatalf("got %q, %v", answer, err)
	}
}

func TestMessagesMayOvertakeEachOtherButNoneComesTwice(t *testing.T) {
	seen := replayWindow{}
	for i, c := range []struct {
		messageID
		want error
	}{
		{messageID{number: 2}, nil}, {messageID{number: 1}, nil}, {messageID{number: 2}, errReplayed}, {messageID{[idSize]byte{1}, 2}, nil},
		{messageID{number: 2 + windowSize}, nil}, {messageID{number: 2}, errReplayed},
	} {
		if err := seen.admit(c.messageID); !errors.Is(err, c.want) {
			t.Errorf("message %d: got %v, want %v", i, err, c.want)
		}
	}
}

func FuzzUnseal(f *testing.F) {
	cluster, scope := newClusterKeys([]byte("secret")), []byte("subject")
	sealed := cluster.seal([]byte("call"), scope, messageID{number: 1})
	f.Add(sealed)
	f.Add(sealed[1:])
	f.Add(sealed[:sealSize-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := cluster.unseal(data, scope); (err == nil) != bytes.Equal(data, sealed) {
			t.Fatal(err)
		}
	})
}

func unconnected() *Bus {
	b := &Bus{outbox: make(chan outgoing, maxWaiting)}
	b.SetSecret(nil)
	return b
}

func TestWhatWaitsIsLimitedInNumber(t *testing.T) {
	b := unconnected()
	for i := range 100_000 {
		if err := b.Tell(1, []byte("x")); (err == nil) != (i < 16_384) {
			t.Fatalf("message %d: %v", i, err)
		}
	}
}

func TestWhatWaitsIsLimitedInBytes(t *testing.T) {
	b, megabyte := unconnected(), make([]byte, 1<<20)
	for range maxWaiting {
		_ = b.Tell(1, megabyte)
	}
	if waiting := len(b.outbox); waiting != 64 {
		t.Fatalf("%d MiB wait", waiting)
	}
}
