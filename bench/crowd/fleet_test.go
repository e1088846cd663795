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

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orrery/orrery/internal/bus/natstest"
	"github.com/orrery/orrery/internal/store/pgtest"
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
	var err error
	f.db, err = pgxpool.New(context.Background(), f.url+"&search_path=orrery")
	f.must(err)
	t.Cleanup(func() {
		if f.db.Close(); t.Failed() {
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

// count returns -1 if the database cannot say.
func (f *fleet) count(query string, args ...any) (n int) {
	if f.db.QueryRow(f.t.Context(), query, args...).Scan(&n) != nil {
		return -1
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
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, p.url()+"/orrery/admin/api/"+call, strings.NewReader(body))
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
		f.await(p.addr+" to see the whole cluster", func() bool {
			select {
			case <-p.ended:
				f.t.Fatalf("%s has ended: %v", p.addr, p.ProcessState)
			default:
			}
			rows, _ := p.admin(f.t.Context(), "nodes", "")
			return strings.Count(rows, `"serving"`) == len(f.nodes) && strings.Count(rows, `"id"`) == len(f.nodes)
		})
	}
}

func (f *fleet) idOf(p *process) int { return f.count(`SELECT id FROM nodes WHERE url = $1`, p.url()) }

// busiest returns the node that has the most worlds, and one of them.
func (f *fleet) busiest() (p *process, world string) {
	f.t.Helper()
	var url string
	f.await("a world to be running", func() bool {
		return f.db.QueryRow(f.t.Context(), `SELECT url, min(encode(kind || '/' || key, 'escape')) FROM claims JOIN nodes ON node = id
			WHERE kind <> '' GROUP BY url ORDER BY count(*) DESC LIMIT 1`).Scan(&url, &world) == nil
	})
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
