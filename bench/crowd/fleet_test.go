//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orrery/orrery/internal/cluster/bus/natstest"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

const (
	adminToken = "a-token-for-the-tests"
	patience   = 2 * time.Minute // only ever turns a hang into a failure
)

// fleet is a PostgreSQL, a NATS, and nodes that are processes.
type fleet struct {
	t        testing.TB
	postgres *pgtest.Server
	nats     *natstest.Server
	url      string
	db       *pgxpool.Pool
	env      []string
	nodes    []*process
	log      journal
}

// process is one run of a node. Its way to the database can be made to fail.
type process struct {
	*exec.Cmd
	addr  string
	proxy *pgtest.Proxy // nil in a benchmark
	ended chan struct{}
}

func (p *process) url() string { return "http://" + p.addr }

type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(text []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(text)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

// labelled says which node wrote each piece of the log.
type labelled struct {
	io.Writer
	label string
}

func (l labelled) Write(text []byte) (int, error) {
	_, err := io.WriteString(l.Writer, strings.ReplaceAll(string(text), "time=", l.label+" "))
	return len(text), err
}

// newFleet has no nodes yet. env chooses the scene.
func newFleet(t testing.TB, env []string, settings ...string) *fleet {
	f := &fleet{t: t, postgres: pgtest.Start(t, settings...), nats: natstest.Start(t), env: env}
	f.url = f.postgres.Database()
	config, err := pgxpool.ParseConfig(f.url + "&search_path=orrery")
	f.must(err)
	// A restart of PostgreSQL kills the pool's connections. By default the pool checks only those
	// that have been idle for a second, and a restart can take less.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	f.db, err = pgxpool.NewWithConfig(context.Background(), config)
	f.must(err)
	t.Cleanup(func() {
		f.db.Close()
		if t.Failed() {
			t.Log(f.log.String())
		}
	})
	return f
}

func (f *fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) await(what string, happened func() bool) {
	f.t.Helper()
	for began := time.Now(); !happened(); <-time.After(20 * time.Millisecond) {
		if time.Since(began) > patience || f.t.Failed() {
			f.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// retry calls try until it succeeds. If it never does, the test fails with the last error.
func (f *fleet) retry(what string, try func() error) {
	f.t.Helper()
	began := time.Now()
	for err := try(); err != nil; err = try() {
		if time.Since(began) > patience || f.t.Failed() {
			f.t.Fatalf("waited in vain for %s: %v", what, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// awaitRow waits until a query has a row, and scans it. Any other error fails the test.
func (f *fleet) awaitRow(what, query string, args []any, into ...any) {
	f.t.Helper()
	f.await(what, func() bool {
		err := f.db.QueryRow(f.t.Context(), query, args...).Scan(into...)
		if errors.Is(err, pgx.ErrNoRows) {
			return false
		}
		f.must(err)
		return true
	})
}

// count returns the one number that a query gives. An error fails the test.
func (f *fleet) count(query string, args ...any) (n int) {
	f.t.Helper()
	err := f.db.QueryRow(f.t.Context(), query, args...).Scan(&n)
	if err != nil {
		f.t.Fatalf("%s: %v", query, err)
	}
	return n
}

func (f *fleet) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	f.must(err)
	command := pgtest.Command(context.Background(), self, args...)
	command.Env = append(append(os.Environ(), asMarket+"=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1", "ORRERY_ADMIN_TOKEN="+adminToken), f.env...)
	return command
}

// serve starts a server, and does not wait for it.
func (f *fleet) serve(addr string, flags ...string) *process {
	p := &process{Cmd: f.command(append([]string{"serve", "--addr", addr}, flags...)...), addr: addr, ended: make(chan struct{})}
	p.Stderr = labelled{&f.log, addr}
	f.must(p.Start())
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	f.t.Cleanup(func() { p.stop(syscall.SIGKILL) })
	return p
}

func (f *fleet) startNode(addr string) *process {
	var proxy *pgtest.Proxy
	url := f.url
	if _, tested := f.t.(*testing.T); tested {
		proxy = f.postgres.Proxy(f.t, f.url)
		url = proxy.URL
	}
	p := f.serve(addr, "--postgres", url, "--nats", f.nats.URL, "--advertise", "http://"+addr)
	p.proxy = proxy
	return p
}

// grow starts nodes all at once.
func (f *fleet) grow(count int) {
	for range count {
		f.nodes = append(f.nodes, f.startNode(pgtest.FreeAddr(f.t)))
	}
	f.awaitWhole()
}

// revive starts a node that has ended again, at the same address.
func (f *fleet) revive(p *process) {
	for i := range f.nodes {
		if f.nodes[i] == p {
			f.nodes[i] = f.startNode(p.addr)
		}
	}
}

// stop returns the exit status, which is -1 for a process that the signal killed.
func (p *process) stop(signal syscall.Signal) int {
	_ = p.Process.Signal(signal)
	<-p.ended
	return p.ProcessState.ExitCode()
}

func (p *process) admin(ctx context.Context, call, body string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url()+"/orrery/admin/api/"+call, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.New(string(answer))
	}
	return string(answer), err
}

// awaitWhole waits until each node sees all serving, and no others.
func (f *fleet) awaitWhole() {
	f.t.Helper()
	for _, p := range f.nodes {
		f.retry(p.addr+" to see the whole cluster", func() error {
			select {
			case <-p.ended:
				f.t.Fatalf("%s has ended: %v", p.addr, p.ProcessState)
			default:
			}
			rows, err := p.admin(f.t.Context(), "nodes", "")
			if err != nil {
				return err
			}
			if strings.Count(rows, `"serving"`) != len(f.nodes) || strings.Count(rows, `"id"`) != len(f.nodes) {
				return fmt.Errorf("it sees %s", rows)
			}
			return nil
		})
	}
}

// idOf waits for a node that has lost its lease to register again.
func (f *fleet) idOf(p *process) (id int) {
	f.t.Helper()
	f.awaitRow(p.addr+" to register", `SELECT id FROM nodes WHERE url = $1`, []any{p.url()}, &id)
	return id
}

// busiest returns the node that has the most worlds, and one of them.
func (f *fleet) busiest() (p *process, world string) {
	f.t.Helper()
	var url string
	const query = `SELECT url, min(encode(kind || '/' || key, 'escape')) FROM claims JOIN nodes ON node = id
		WHERE kind <> '' GROUP BY url ORDER BY count(*) DESC LIMIT 1`
	f.awaitRow("a world to be running", query, nil, &url, &world)
	for _, p := range f.nodes {
		if p.url() == url {
			return p, world
		}
	}
	f.t.Fatalf("%s is no node", url)
	return nil, ""
}

func (f *fleet) other(than *process) *process {
	if f.nodes[0] == than {
		return f.nodes[1]
	}
	return f.nodes[0]
}

func moveOrder(world string, node int) string {
	return fmt.Sprintf(`{"world":%q,"node":%d}`, world, node)
}
