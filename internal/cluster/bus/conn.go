package bus

import (
	"cmp"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	reconnectTime = 250 * time.Millisecond
	pingPeriod    = time.Second // after two with no answer, the connection is made again
)

// Dialer makes every connection of the process, unless it is nil. The simulation sets it.
var Dialer nats.CustomDialer

// listener is a subscription that outlasts a connection.
type listener struct {
	subject string
	handle  nats.MsgHandler
}

// connect makes a connection, which goes on trying by itself. But the client gives one up for good when the server
// sends an error that it does not know, and then says so on dropped.
func (b *Bus) connect() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	up := func(*nats.Conn) {
		b.mu.Lock() // so that the subscriptions come first
		defer b.mu.Unlock()
		b.onStatus(nil)
	}
	down := func(conn *nats.Conn, err error) { b.onStatus(errors.Join(ErrDown, cmp.Or(err, conn.LastError()))) }
	conn, err := nats.Connect(b.url, nats.Name("orrery"), nats.NoEcho(), nats.NoCallbacksAfterClientClose(), nats.SetCustomDialer(Dialer),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(reconnectTime),
		nats.ReconnectBufSize(-1), nats.PingInterval(pingPeriod), nats.FlusherTimeout(2*pingPeriod),
		nats.ConnectHandler(up), nats.ReconnectHandler(up), nats.DisconnectErrHandler(down), nats.ReconnectErrHandler(down),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { b.onStatus(err) }),
		nats.ClosedHandler(func(*nats.Conn) { time.AfterFunc(reconnectTime, func() { b.dropped <- struct{}{} }) }))
	if err != nil {
		return errors.New("the NATS URL cannot be read; write nats://HOST:4222, or nats://USER:PASSWORD@HOST:4222")
	}
	b.conn.Store(conn)
	for l := range b.listeners {
		b.subscribe(l)
	}
	return nil
}

// subscribe needs mu. It fails only on a connection that has been given up, and the next one makes up for that.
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
