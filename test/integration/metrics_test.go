package integration_test

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	"google.golang.org/protobuf/proto"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/sim"
)

// scrape returns the value of each series, by its name and labels as Prometheus reads them.
func (s *stage) scrape() map[string]float64 {
	s.t.Helper()
	status, text := s.ask(http.MethodGet, "/metrics", "Bearer "+adminToken, "")
	wantEqual(s.t, "the status of a scrape", status, http.StatusOK)
	series := map[string]float64{}
	for line := range strings.Lines(text) {
		if space := strings.LastIndex(line, " "); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			must(s.t, err)
			series[line[:space]] = value
		}
	}
	return series
}

func wantSeries(t *testing.T, series map[string]float64, name string, least, most float64) {
	t.Helper()
	if got, ok := series[name]; !ok || got < least || got > most {
		t.Errorf("%s is %v (there: %v), want %v to %v", name, got, ok, least, most)
	}
}

func TestMetricsCountPlayersTicksSystemsBytesAndRefusals(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann, _ := s.join("ann", "0"), s.join("bob", "0")
		s.do(ann, Order{Verb: "dawdle", N: 4})
		s.do(ann, Order{Verb: "say", Text: strings.Repeat("a", 200)})
		_, err := s.connectWith(s.rules, client.Options{Token: "forged"})
		wantError(t, err, client.Error{Code: "token"})
		time.Sleep(10 * time.Second)
		got := s.scrape()
		for name, want := range map[string][2]float64{
			`orrery_players{kind="yard"}`:                                                    {2, 2},
			`orrery_players{kind="booth"}`:                                                   {0, 0},
			`orrery_entities{kind="yard"}`:                                                   {2, 2},
			`orrery_connections`:                                                             {2, 2},
			`orrery_worlds{kind="yard",state="running"}`:                                     {1, 1},
			`orrery_tick_duration_seconds_count{kind="yard"}`:                                {300, 300},
			`orrery_tick_duration_seconds_bucket{kind="yard",le="0.0025"}`:                   {1, 5},
			`orrery_tick_duration_seconds_bucket{kind="yard",le="0.005"}`:                    {300, 300},
			`orrery_system_time_seconds_total{kind="yard",system="integration_test.chores"}`: {1.18, 1.2},
			`orrery_save_duration_seconds_count{kind="yard"}`:                                {2, 4},
			`orrery_ticks_late_total{kind="yard"}`:                                           {0, 0},
			`orrery_frames_skipped_total{kind="yard"}`:                                       {0, 0},
			`orrery_acts_total{kind="yard"}`:                                                 {2, 6},
			`orrery_refused_total{code="token"}`:                                             {1, 1},
			`orrery_received_bytes_total`:                                                    {200, 5000},
			`orrery_sent_bytes_total`:                                                        {1800, 30_000},
		} {
			wantSeries(t, got, name, want[0], want[1])
		}
	})
}

func TestMetricsShowLatenessAFailureAndASaveThatLags(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "0")
		s.do(ann, Order{Verb: "nap", N: 1000})
		_ = s.join("bob", "1").Command(t.Context(), Order{Verb: "exit"})
		time.Sleep(time.Second)
		s.disk.set("Commit", func(_ context.Context, change store.Change, call func() error) error {
			if change.World.Name.Key == "0" {
				return errDisk
			}
			return call()
		})
		s.do(ann, Order{Verb: "add", N: 1})
		time.Sleep(10 * time.Second)
		got := s.scrape()
		wantSeries(t, got, `orrery_ticks_late_total{kind="yard"}`, 1, 3)
		wantSeries(t, got, `orrery_time_lost_seconds_total{kind="yard"}`, 0.8, 1)
		wantSeries(t, got, `orrery_world_failures_total{kind="yard"}`, 1, 1)
		wantSeries(t, got, `orrery_save_lag_seconds{kind="yard"}`, 9, 10.1)
		wantSeries(t, got, `orrery_save_failures_total{kind="yard"}`, 5, 15)
		wantSeries(t, got, `orrery_queue_length{queue="saves"}`, 1, 2)
	})
}

func TestMetricsCountTheFramesThatAStalledClientMisses(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann, err := s.connectWith(s.rules, client.Options{OnAnnouncement: func(string) { time.Sleep(2500 * time.Millisecond) }})
		must(t, err)
		s.operate("announce", `{"text":"stop reading"}`)
		time.Sleep(3 * time.Second)
		s.do(ann, Order{Verb: "add"})
		wantSeries(t, s.scrape(), `orrery_frames_skipped_total{kind="yard"}`, 10, 90)
	})
}

func TestMoreWorldsMakeNoMoreSeries(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		before := slices.Sorted(maps.Keys(s.scrape()))
		for key := range 20 {
			s.do(s.join("ann", strconv.Itoa(key)), Order{Verb: "add"})
		}
		time.Sleep(time.Second)
		after := s.scrape()
		wantSeries(t, after, `orrery_players{kind="yard"}`, 20, 20)
		wantEqual(t, "whether the series are the same", slices.Equal(slices.Sorted(maps.Keys(after)), before), true)
	})
}

func TestServerWithoutMetricsStillHasItsConsole(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		s.options.Admin.NoMetrics = true
		s.join("ann", "0")
		wantText(t, s.operate("world", `{"world":"yard/0"}`)+s.operate("worlds", ""), `"times":null`, `"players":1`, `"sent":0`)
		status, _ := s.ask(http.MethodGet, "/metrics", "Bearer "+adminToken, "")
		wantEqual(t, "the status of a scrape", status, http.StatusNotFound)
	})
}

func TestCollectorGetsTheMetricsAtAShutdownAndItsRefusalIsLogged(t *testing.T) {
	exports := make(chan *collector.ExportMetricsServiceRequest, 100)
	otlp := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		export := &collector.ExportMetricsServiceRequest{}
		body, err := io.ReadAll(r.Body)
		if err != nil { // The shutdown may cut a periodic export short.
			t.Logf("reading an export: %v", err)
			return
		}
		err = proto.Unmarshal(body, export)
		if err != nil || r.URL.Path != "/v1/metrics" {
			t.Errorf("the export to %s: %v", r.URL.Path, err)
		}
		exports <- export
		http.Error(w, "over quota", http.StatusForbidden)
	}))
	defer otlp.Close()
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "50")
	s := newStage(t, loopback(t), nil)
	s.options.Admin.OTLP = otlp.URL
	s.start()
	s.log.await(t, "metrics could not be sent by OTLP", "403")
	s.join("ann", "0")
	must(t, s.shutdown())

	last := <-exports
	for range len(exports) {
		last = <-exports
	}
	wantText(t, last.GetResourceMetrics()[0].GetResource().String(), "service.name", "yard")
	ticks := last.GetResourceMetrics()[0].GetScopeMetrics()[0].GetMetrics()[0]
	if ticks.GetName() != "orrery.tick.duration" || ticks.GetHistogram().GetDataPoints()[0].GetCount() == 0 {
		t.Errorf("the first metric is %v", ticks)
	}
}

// The words of PromQL that the dashboard uses. Any other word in a query must be a metric, or one of its labels.
const promQL = "sum max by rate increase histogram_quantile topk job instance"

func TestDashboardAndManualHaveExactlyTheRealMetrics(t *testing.T) {
	file, err := os.ReadFile(root + "deploy/grafana.json")
	must(t, err)
	manual, err := os.ReadFile(root + "docs/reference/metrics.md")
	must(t, err)
	dashboard := decoded[struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}](t, string(file))
	word, noise := regexp.MustCompile(`[a-z_]\w*`), regexp.MustCompile(`"[^"]*"|\[[^]]*]`)
	words := func(text string) []string { return word.FindAllString(noise.ReplaceAllString(text, ""), -1) }
	family := strings.NewReplacer("_bucket", "", "_count", "", "_sum", "").Replace

	operated(t, func(t *testing.T, s *stage) {
		s.rules.Queues = []sim.Queue{{Name: "pair", Kind: "yard", Min: 2}}
		labels, unused := map[string][]string{}, map[string]bool{}
		for series := range s.scrape() {
			name := words(series)[0]
			labels[name] = words(series)
			if strings.HasPrefix(name, "orrery_") {
				unused[family(name)] = true
				wantText(t, string(manual), "`"+family(name)+"`")
			}
		}
		for _, panel := range dashboard.Panels {
			for _, query := range panel.Targets {
				known := strings.Fields(promQL)
				for _, name := range words(query.Expr) {
					known = append(known, labels[name]...)
					delete(unused, family(name))
				}
				legend := regexp.MustCompile(`{{\w+}}`).FindAllString(query.LegendFormat, -1)
				for _, name := range words(query.Expr + " " + strings.Join(legend, " ")) {
					wantEqual(t, name+" is a metric or its label, in "+query.Expr, slices.Contains(known, name), true)
				}
			}
		}
		wantEqual(t, "the metrics that the dashboard lacks", strings.Join(slices.Sorted(maps.Keys(unused)), " "), "")
	})
}
