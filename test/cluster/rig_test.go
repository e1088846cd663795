package cluster_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/cluster/bus/natstest"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/sim"
)

// patience only ever turns a hang into a failure.
const (
	patience   = time.Minute
	adminToken = "a-token-for-the-tests"
)

// fleet is a cluster in one process, on a real PostgreSQL and NATS.
type fleet struct {
	adjust func(*node, *orrery.Options) // It changes the options of each node that is added, unless it is nil.

	t              *testing.T
	postgres, nats string
	database       func() string // makes another
	nodes          []*node
	diary          diary
}

type node struct {
	*orrery.Server
	fleet     *fleet
	name, url string
	stop      func() error
}

// diary is what the game and the servers' logs have said.
type diary struct {
	mu    sync.Mutex
	lines []string
}

func (d *diary) Write(line []byte) (int, error) {
	d.note("%s", bytes.TrimSpace(line))
	return len(line), nil
}

func (d *diary) note(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

func (d *diary) with(text string) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.lines), func(line string) bool { return !strings.Contains(line, text) })
}

// tell runs stories side by side, each with a cluster of its own that has no nodes yet.
func tell(t *testing.T, stories map[string]func(*fleet)) {
	t.Parallel()
	postgres, nats := pgtest.Start(t, "max_connections=300"), natstest.Start(t)
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &fleet{t: t, postgres: postgres.Database(), nats: nats.URL, database: postgres.Database}
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(strings.Join(f.diary.with(""), "\n"))
				}
			})
			story(f)
		})
	}
}

func (f *fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) equal(what string, got, want any) {
	f.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (f *fleet) says(err error, want string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		f.t.Fatalf("got %v, want %q", err, want)
	}
}

func (f *fleet) await(what string, happened func() bool) {
	f.t.Helper()
	for began := time.Now(); !happened(); <-time.After(5 * time.Millisecond) {
		if time.Since(began) > patience {
			f.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// retry calls try until it succeeds. If it never does, the test fails with the last error.
func (f *fleet) retry(what string, try func() error) {
	f.t.Helper()
	began := time.Now()
	for err := try(); err != nil; err = try() {
		if time.Since(began) > patience {
			f.t.Fatalf("waited in vain for %s: %v", what, err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (f *fleet) awaitLine(text string) string {
	f.t.Helper()
	f.await(text, func() bool { return len(f.diary.with(text)) > 0 })
	return f.diary.with(text)[0]
}

func (f *fleet) count(query string, args ...any) (n int) {
	f.t.Helper()
	db, err := pgx.Connect(f.t.Context(), f.postgres+"&search_path=orrery")
	f.must(err)
	f.must(errors.Join(db.QueryRow(f.t.Context(), query, args...).Scan(&n), db.Close(f.t.Context())))
	return n
}

func (f *fleet) options(url string) orrery.Options {
	return orrery.Options{
		Postgres: f.postgres, Cluster: orrery.Cluster{NATS: f.nats, Advertise: url}, Admin: orrery.Admin{Token: adminToken},
		Log: slog.New(slog.NewTextHandler(&f.diary, nil)), Route: route,
		Accounts: orrery.Accounts{Authenticate: func(_ context.Context, token string) (string, error) { return token, nil }},
		Listeners: []orrery.Listener{orrery.Listen(func(_ context.Context, _ sim.WorldID, v Verdict) error {
			f.diary.note("heard %s", v.Text)
			return nil
		})},
	}
}

// add starts a node, named a, b, c and so on, and waits until all know it.
func (f *fleet) add(changes ...func(*sim.Game)) *node {
	f.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	n := &node{fleet: f, name: string(rune('a' + len(f.nodes))), url: "http://" + listener.Addr().String()}
	rules := n.game()
	for _, change := range changes {
		change(&rules)
	}
	options := f.options(n.url)
	if f.adjust != nil {
		f.adjust(n, &options)
	}
	n.Server, err = orrery.NewServer(rules, options)
	f.must(err)
	web := &http.Server{Handler: n.Server}
	go func() { _ = web.Serve(listener) }()
	n.stop = sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		defer func() { n.Server = nil }()
		return errors.Join(n.Shutdown(ctx), web.Close())
	})
	f.t.Cleanup(func() { f.must(n.stop()) })
	f.nodes = append(f.nodes, n)
	for _, other := range f.nodes {
		f.await("the new node to be known", func() bool { return other.Server == nil || other.row(n).State == "serving" })
	}
	return n
}

func (f *fleet) three() (a, b, c *node) { return f.add(), f.add(), f.add() }

// admin makes one of the console's calls.
func (n *node) admin(name string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(n.fleet.t.Context(), http.MethodPost, n.url+"/orrery/admin/api/"+name, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return errors.New(string(body))
	}
	return json.Unmarshal(body, &out)
}

type nodeRow struct {
	ID              int64
	URL, State      string
	Worlds, Players int
}

// row is what n knows of another node.
func (n *node) row(of *node) nodeRow {
	var rows []nodeRow
	n.fleet.must(n.admin("nodes", nil, &rows))
	if i := slices.IndexFunc(rows, func(row nodeRow) bool { return row.URL == of.url }); i >= 0 {
		return rows[i]
	}
	return nodeRow{}
}

// holder opens a world if need be, and asks it which node it is on.
func (n *node) holder(world string) *node {
	n.fleet.t.Helper()
	reply, err := orrery.Request[Answer](n.fleet.t.Context(), n.Server, worldID(world), Question{})
	n.fleet.must(err)
	return n.fleet.nodes[reply.Node[0]-'a']
}

// host has a world run on n.
func (n *node) host(world string) {
	n.fleet.t.Helper()
	if from := n.holder(world); from != n {
		n.fleet.must(from.admin("move", map[string]any{"world": world, "node": n.row(n).ID}, nil))
	}
}

type player struct {
	*client.Client
	fleet *fleet
}

func (n *node) tryJoin(world string, options client.Options) (player, error) {
	options.Params, options.Transport = map[string]string{"world": world}, cmp.Or(options.Transport, client.WebSocket)
	c, err := client.Connect(n.fleet.t.Context(), n.game(), n.url, options)
	if err == nil {
		n.fleet.t.Cleanup(c.Close)
	}
	return player{c, n.fleet}, err
}

func (n *node) join(world string) player {
	n.fleet.t.Helper()
	p, err := n.tryJoin(world, client.Options{})
	n.fleet.must(err)
	return p
}

func (p player) do(verb, text string) {
	p.fleet.t.Helper()
	p.fleet.must(p.Command(p.fleet.t.Context(), Wish{Verb: verb, Text: text}))
}

func (p player) where() string { return p.View().World().String() }

func (p player) awaitWorld(prefix string) {
	p.fleet.t.Helper()
	p.fleet.await("a player in "+prefix, func() bool { return strings.HasPrefix(p.where(), prefix) })
}

func (p player) purse() int32 {
	view := p.View()
	purse, _ := client.Get[Purse](view, view.Self())
	return purse.Coins
}

func (p player) company() (count int) {
	for range client.All[Purse](p.View()) {
		count++
	}
	return count
}

func (p player) awaitEnd(code string) {
	p.fleet.t.Helper()
	p.fleet.await("a client to end", func() bool { return p.Err() != nil })
	p.fleet.equal("why the client ended", codeOf(p.Err()), code)
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Code
	}
	return fmt.Sprint(err)
}
