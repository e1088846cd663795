package bus

import (
	"cmp"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	reconnectTime = 250 * time.Millisecond
	pingPeriod    = time.Second // After two unanswered pings, the client reconnects.
)

// Dialer makes every connection of the process, unless it is nil. The simulation sets it.
var Dialer nats.CustomDialer

// listener is a subscription that is renewed on each new connection.
type listener struct {
	subject string
	handle  nats.MsgHandler
}

// connect makes a connection, which reconnects by itself after most failures. But the NATS client
// gives up when the server sends an error that it does not know. Then b.dropped is signalled, and
// connect is called again.
func (b *Bus) connect() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	up := func(*nats.Conn) {
		b.mu.Lock() // Wait until the subscriptions are made.
		defer b.mu.Unlock()
		b.onStatus(nil)
	}
	down := func(conn *nats.Conn, err error) {
		b.onStatus(errors.Join(ErrDown, cmp.Or(err, conn.LastError())))
	}
	gaveUp := func(*nats.Conn) {
		time.AfterFunc(reconnectTime, func() { b.dropped <- struct{}{} })
	}
	conn, err := nats.Connect(b.url,
		nats.Name("orrery"),
		nats.NoEcho(),
		nats.NoCallbacksAfterClientClose(),
		nats.SetCustomDialer(Dialer),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectTime),
		nats.ReconnectBufSize(-1),
		nats.PingInterval(pingPeriod),
		nats.FlusherTimeout(2*pingPeriod),
		nats.ConnectHandler(up),
		nats.ReconnectHandler(up),
		nats.DisconnectErrHandler(down),
		nats.ReconnectErrHandler(down),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { b.onStatus(err) }),
		nats.ClosedHandler(gaveUp),
	)
	if err != nil {
		return errors.New("the NATS URL cannot be read; " +
			"write nats://HOST:4222, or nats://USER:PASSWORD@HOST:4222")
	}
	b.conn.Store(conn)
	for l := range b.listeners {
		b.subscribe(l)
	}
	return nil
}

// subscribe subscribes a listener on the current connection. The caller holds b.mu. It fails only
// if the client has given up on that connection, and then the next connect subscribes again.
func (b *Bus) subscribe(l *listener) {
	b.listeners[l], _ = b.conn.Load().Subscribe(l.subject, l.handle)
}

func (b *Bus) listen(subject string, handle nats.MsgHandler) (stop func()) {
	l := &listener{subject, handle}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribe(l)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		_ = b.listeners[l].Unsubscribe()
		delete(b.listeners, l)
	}
}
