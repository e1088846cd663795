package integration_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/sim"
)

// patience is how long a test waits for what should happen. It only ever turns a hang into a failure.
const patience = time.Minute

// root is the repository's folder.
const root = "../../"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		y := newYard()
		y.diary.echo = os.Stderr
		orrery.Main(y.game(), orrery.Options{Route: byParams})
	}
	goleak.VerifyTestMain(m)
}

// newServer makes a server that needs no stage.
func newServer(t *testing.T, game sim.Game, options orrery.Options) (*orrery.Server, error) {
	t.Helper()
	if options.Data == "" {
		options.Data = t.TempDir()
	}
	return orrery.NewServer(game, options)
}

// stage is a server of the yard, with its log. A test may change rules, options and mount until it first uses it.
type stage struct {
	*yard
	t       *testing.T
	rules   sim.Game
	options orrery.Options
	mount   func(http.Handler) http.Handler
	log     *journal
	disk    *disk
	cpu     processor

	listener  net.Listener
	url       string
	http      *http.Client
	transport client.Transport // of clients whose options name none
	udp       net.PacketConn   // may be nil
	server    *orrery.Server
	starting  sync.Once
}

type story func(t *testing.T, s *stage)

// onFakeClock tells a story over pipes, where sleeping takes no time.
func onFakeClock(t *testing.T, tell story) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		tell(t, newPipedStage(t))
	})
}

func newPipedStage(t *testing.T) *stage {
	pipes := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	s := newStage(t, pipes, pipes.dial)
	s.disk.settle = synctest.Wait
	return s
}

// onBothPumps tells a story over loopback: twice on TCP, and then with Go clients on WebTransport.
func onBothPumps(t *testing.T, tell story) {
	t.Run("polled", func(t *testing.T) { tell(t, newStage(t, loopback(t), nil)) })
	t.Run("portable", func(t *testing.T) { tell(t, newStage(t, opaqueListener{loopback(t)}, nil)) })
	t.Run("webtransport", func(t *testing.T) {
		s := newStage(t, loopback(t), nil)
		udp, err := net.ListenPacket("udp", "127.0.0.1:0")
		must(t, err)
		s.udp, s.transport = udp, client.WebTransport
		tell(t, s)
	})
}

func newStage(t *testing.T, listener net.Listener, dial func(context.Context, string, string) (net.Conn, error)) *stage {
	s := &stage{
		yard: newYard(), t: t, log: newJournal(), disk: newDisk(), listener: listener, url: "http://" + listener.Addr().String(),
		http:  &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}},
		mount: func(h http.Handler) http.Handler { return h }, transport: client.WebSocket,
	}
	s.rules = s.game()
	s.options = orrery.Options{Route: byParams, Data: t.TempDir(), Log: slog.New(slog.NewTextHandler(s.log, nil))}
	return s
}

func (s *stage) start() {
	s.starting.Do(func() {
		var err error
		s.server, err = newAdjustedServer(s.rules, s.options, func(config *node.Config) {
			config.Store = s.disk.wrap(config.Store)
			config.CPUUsage = s.cpu.usage
		})
		must(s.t, err)
		if s.udp != nil {
			must(s.t, s.server.ServeWebTransport(s.udp, nil))
		}
		web := &http.Server{Handler: s.mount(s.server)}
		go func() { _ = web.Serve(s.listener) }()
		s.t.Cleanup(func() {
			close(s.unstick)
			s.disk.mend()
			_ = s.shutdown()
			_ = web.Close()
		})
	})
}

func (s *stage) shutdown() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return s.server.Shutdown(ctx)
}

// tryJoin connects a named player to the world with the given key.
func (s *stage) tryJoin(name, key string) (*client.Client, error) {
	return s.connect(s.rules, map[string]string{"name": name, "key": key})
}

func (s *stage) connect(rules sim.Game, params map[string]string) (*client.Client, error) {
	return s.connectWith(rules, client.Options{Params: params})
}

// connectWith makes a client that does not come back by itself, unless the options give it patience.
func (s *stage) connectWith(rules sim.Game, options client.Options) (*client.Client, error) {
	s.start()
	options.HTTPClient, options.Patience = cmp.Or(options.HTTPClient, s.http), cmp.Or(options.Patience, -1)
	options.Transport = cmp.Or(options.Transport, s.transport)
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	c, err := client.Connect(ctx, rules, s.url, options)
	if err == nil {
		s.t.Cleanup(c.Close)
	}
	return c, err
}

func (s *stage) join(name, key string) *client.Client {
	s.t.Helper()
	c, err := s.tryJoin(name, key)
	must(s.t, err)
	return c
}

// do has the yard carry out an order, and fails the test if it does not.
func (s *stage) do(c *client.Client, order Order) {
	s.t.Helper()
	must(s.t, c.Command(s.t.Context(), order))
}

// stick leaves a player's world stuck in a tick.
func (s *stage) stick(c *client.Client) {
	s.t.Helper()
	go func() { _ = c.Command(context.Background(), Order{Verb: "stick"}) }()
	s.diary.await(s.t, "stuck "+c.View().World().Key)
}

// ticksIn counts the ticks that a player sees go by in a time on the fake clock.
func ticksIn(c *client.Client, d time.Duration) int {
	synctest.Wait()
	before := c.View().Tick()
	time.Sleep(d)
	synctest.Wait()
	return int(c.View().Tick() - before)
}

func wantFullRate(t *testing.T, c *client.Client, seconds int) {
	t.Helper()
	if got := ticksIn(c, time.Duration(seconds)*time.Second); got < 30*seconds || got > 30*seconds+1 {
		t.Errorf("saw %d ticks in %d s, want 30 a second", got, seconds)
	}
}

// ending waits for a client's connection to end, and returns why.
func ending(t *testing.T, c *client.Client) error {
	t.Helper()
	select {
	case <-c.Done():
	case <-time.After(patience):
		t.Fatal("the client is still connected")
	}
	return c.Err()
}

// wantError checks the server's word. Its reason need only contain want's.
func wantError(t *testing.T, err error, want client.Error) {
	t.Helper()
	got, ok := errors.AsType[*client.Error](err)
	if !ok || got.Code != want.Code || got.Retry != want.Retry || !strings.Contains(got.Reason, want.Reason) {
		t.Errorf("got %#v, want %#v", err, want)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	if !hasAll(text, parts) {
		t.Errorf("want all of %q in:\n%s", parts, text)
	}
}

func hasAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ended(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

// journal is lines of text that a test can wait for.
type journal struct {
	mu    sync.Mutex
	text  strings.Builder
	grown chan struct{}
	echo  io.Writer // may be nil
}

func newJournal() *journal { return &journal{grown: make(chan struct{})} }

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	close(j.grown)
	j.grown = make(chan struct{})
	if j.echo != nil {
		_, _ = j.echo.Write(p)
	}
	return j.text.Write(p)
}

func (j *journal) note(words ...string) { _, _ = j.Write([]byte(strings.Join(words, " ") + "\n")) }

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

// find returns the whole lines that have all the parts.
func (j *journal) find(parts ...string) []string {
	return slices.DeleteFunc(slices.Collect(strings.Lines(j.String())), func(line string) bool {
		return !strings.HasSuffix(line, "\n") || !hasAll(line, parts)
	})
}

func (j *journal) count(parts ...string) int { return len(j.find(parts...)) }

// await returns the first line that has all the parts, once there is one.
func (j *journal) await(t *testing.T, parts ...string) string {
	t.Helper()
	for late := time.After(patience); ; {
		j.mu.Lock()
		grown := j.grown
		j.mu.Unlock()
		if lines := j.find(parts...); len(lines) > 0 {
			return lines[0]
		}
		select {
		case <-grown:
		case <-late:
			t.Fatalf("no line has all of %q:\n%s", parts, j)
		}
	}
}

func loopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// opaqueListener hides that its connections are TCP, so they get the portable pump.
type opaqueListener struct{ net.Listener }

func (l opaqueListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return struct{ net.Conn }{conn}, err
}

type pipeListener struct {
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "yard.test"} }
