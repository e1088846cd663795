// Package failures_test measures what bugs in game code cost a real server. Each benchmark is one run of fixed length:
//
//	go test ./bench/failures -bench . -benchtime 1x
package failures_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

const token = "a-token-for-a-benchmark"

type (
	Score struct{ Points int }
	Cheat struct{}
)

// lineCounter is a log that is only counted. Go's text handler writes each line with one call.
type lineCounter struct{ lines, bytes atomic.Int64 }

func (c *lineCounter) Write(line []byte) (int, error) {
	c.lines.Add(1)
	c.bytes.Add(int64(len(line)))
	return len(line), nil
}

type server struct {
	*orrery.Server
	game sim.Game
	url  string
	log  lineCounter
}

func serve(b *testing.B, handlers ...sim.Handler) *server {
	s := &server{game: sim.Game{
		Name:   "failures",
		Types:  []sim.Type{motion.Types(), sim.Component[Score]("score", sim.Replicated), sim.Command[Cheat]("cheat")},
		Worlds: []sim.Kind{{Name: "plain", Persistent: true, Systems: []sim.System{motion.Steer, motion.Move}, Handlers: handlers}},
	}}
	var err error
	s.Server, err = orrery.NewServer(s.game, orrery.Options{
		Data: b.TempDir(), Admin: orrery.Admin{Token: token}, Log: slog.New(slog.NewTextHandler(&s.log, nil)),
	})
	must(b, err)
	web := httptest.NewServer(s)
	b.Cleanup(func() {
		must(b, s.Shutdown(context.Background()))
		web.Close()
	})
	s.url = web.URL
	return s
}

func (s *server) join(b *testing.B) *client.Client {
	c, err := client.Connect(b.Context(), s.game, s.url, client.Options{})
	must(b, err)
	b.Cleanup(c.Close)
	return c
}

// metric returns the value of the last series whose name starts with a prefix.
func (s *server) metric(b *testing.B, prefix string) float64 {
	request, answer := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	s.ServeHTTP(answer, request)
	found := regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(prefix)+`.* (\S+)$`).FindAllStringSubmatch(answer.Body.String(), -1)
	if found == nil {
		b.Fatalf("there is no metric %s", prefix)
	}
	value, err := strconv.ParseFloat(found[len(found)-1][1], 64)
	must(b, err)
	return value
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkPanickingPlayer has 100 players walk for 30 s, while one of them sends a command that panics in every tick.
func BenchmarkPanickingPlayer(b *testing.B) {
	s := serve(b,
		sim.OnCreate(func(w *sim.World, e sim.Entity) { w.Add(e, Score{}, sim.Position{}, motion.Speed{Max: 5}) }),
		sim.OnCommand(func(w *sim.World, e sim.Entity, _ Cheat) error {
			sim.Col[Score](w).Mut(e).Points++
			sim.Col[Score](w).Mut(e).Points /= len(w.Children(e))
			return nil
		}))
	var last *client.Client
	for i := range 100 {
		last = s.join(b)
		must(b, last.Input(motion.Steering{X: 1, Y: float64(i) / 100}))
	}
	lateBefore := s.metric(b, "orrery_ticks_late_total")
	for b.Loop() {
		ticker := time.NewTicker(time.Second / 30)
		for range 30 * 30 {
			<-ticker.C
			go func() { _ = last.Command(b.Context(), Cheat{}) }() // The metric counts the refusals.
		}
		ticker.Stop()
	}
	time.Sleep(time.Second) // A world reports once a second.
	b.ReportMetric(s.metric(b, `orrery_code_failures_total{cause="panic"`), "panics")
	b.ReportMetric(s.metric(b, "orrery_ticks_late_total")-lateBefore, "late-ticks")
	b.ReportMetric(float64(s.log.lines.Load()), "log-lines")
	b.ReportMetric(float64(s.log.bytes.Load()), "log-bytes")
}

// BenchmarkLargeStart times the first login to a world whose OnStart makes 2,000,000 entities.
func BenchmarkLargeStart(b *testing.B) {
	for b.Loop() {
		s := serve(b, sim.OnStart(func(w *sim.World) {
			for i := range 2_000_000 {
				w.Spawn(Score{i}, sim.Position{X: float64(i % 2000 * 50), Y: float64(i / 2000 * 50)})
			}
		}))
		s.join(b)
		b.ReportMetric(s.metric(b, "orrery_world_failures_total"), "failures")
	}
}
