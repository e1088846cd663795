package telemetry

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
)

// These are the names in package runtime/metrics that runtimeMetrics uses more than once.
const (
	heapObjects  = "/memory/classes/heap/objects:bytes"
	heapUnused   = "/memory/classes/heap/unused:bytes"
	heapFree     = "/memory/classes/heap/free:bytes"
	heapReleased = "/memory/classes/heap/released:bytes"
	stacks       = "/memory/classes/heap/stacks:bytes"
	mcacheInUse  = "/memory/classes/metadata/mcache/inuse:bytes"
	mspanInUse   = "/memory/classes/metadata/mspan/inuse:bytes"
	tinyObjects  = "/gc/heap/tiny/allocs:objects"
)

// runtimeMetrics has the usual names under which Go programs report to Prometheus. Each is a sum of
// the runtime's own metrics, which can be read without stopping the program.
var runtimeMetrics = []struct {
	name, help string
	sumOf      []string
}{
	{"go_gc_gogc_percent", "The setting GOGC.", []string{"/gc/gogc:percent"}},
	{"go_gc_gomemlimit_bytes", "The setting GOMEMLIMIT.", []string{"/gc/gomemlimit:bytes"}},
	{"go_sched_gomaxprocs_threads", "The setting GOMAXPROCS.",
		[]string{"/sched/gomaxprocs:threads"}},
	{"go_goroutines", "Goroutines.", []string{"/sched/goroutines:goroutines"}},
	{"go_threads", "Threads of the runtime.", []string{"/sched/threads/total:threads"}},
	{"go_memstats_alloc_bytes", "Bytes of heap objects.", []string{heapObjects}},
	{"go_memstats_alloc_bytes_total", "Bytes ever allocated.", []string{"/gc/heap/allocs:bytes"}},
	{"go_memstats_mallocs_total", "Objects ever allocated.",
		[]string{"/gc/heap/allocs:objects", tinyObjects}},
	{"go_memstats_frees_total", "Objects ever freed.",
		[]string{"/gc/heap/frees:objects", tinyObjects}},
	{"go_memstats_heap_objects", "Objects on the heap.", []string{"/gc/heap/objects:objects"}},
	{"go_memstats_heap_alloc_bytes", "Bytes of heap objects.", []string{heapObjects}},
	{"go_memstats_heap_inuse_bytes", "Heap spans in use.", []string{heapObjects, heapUnused}},
	{"go_memstats_heap_idle_bytes", "Idle heap spans.", []string{heapFree, heapReleased}},
	{"go_memstats_heap_released_bytes", "Heap returned to the system.", []string{heapReleased}},
	{"go_memstats_heap_sys_bytes", "The whole heap.",
		[]string{heapObjects, heapUnused, heapFree, heapReleased}},
	{"go_memstats_next_gc_bytes", "The target of the next collection.",
		[]string{"/gc/heap/goal:bytes"}},
	{"go_memstats_stack_inuse_bytes", "Goroutines' stacks.", []string{stacks}},
	{"go_memstats_stack_sys_bytes", "All stacks.",
		[]string{stacks, "/memory/classes/os-stacks:bytes"}},
	{"go_memstats_mcache_inuse_bytes", "Used for mcache structures.", []string{mcacheInUse}},
	{"go_memstats_mcache_sys_bytes", "Reserved for mcache structures.",
		[]string{mcacheInUse, "/memory/classes/metadata/mcache/free:bytes"}},
	{"go_memstats_mspan_inuse_bytes", "Used for mspan structures.", []string{mspanInUse}},
	{"go_memstats_mspan_sys_bytes", "Reserved for mspan structures.",
		[]string{mspanInUse, "/memory/classes/metadata/mspan/free:bytes"}},
	{"go_memstats_buck_hash_sys_bytes", "Used for profiling.",
		[]string{"/memory/classes/profiling/buckets:bytes"}},
	{"go_memstats_gc_sys_bytes", "The collector's metadata.",
		[]string{"/memory/classes/metadata/other:bytes"}},
	{"go_memstats_other_sys_bytes", "Other memory of the runtime.",
		[]string{"/memory/classes/other:bytes"}},
	{"go_memstats_sys_bytes", "All memory of the runtime.",
		[]string{"/memory/classes/total:bytes"}},
}

func (r *reading) addRuntimeMetrics() {
	for _, m := range runtimeMetrics {
		var sum float64
		for _, name := range m.sumOf {
			sample := []metrics.Sample{{Name: name}}
			metrics.Read(sample)
			if sample[0].Value.Kind() == metrics.KindUint64 { // A later Go may lack the name.
				sum += float64(sample[0].Value.Uint64())
			}
		}
		if strings.HasSuffix(m.name, "_total") {
			r.counter(m.name, "", m.help, sum)
		} else {
			r.gauge(m.name, "", m.help, sum)
		}
	}
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	r.gauge("go_memstats_last_gc_time_seconds", "", "The date of the last collection.",
		seconds(stats.LastGC.UnixNano()))
	r.gauge("go_info", "", "The version of Go.", 1, "version", runtime.Version())
}

// collectionPauses returns the quartiles of the garbage collector's recent pauses.
func collectionPauses() *dto.MetricFamily {
	stats := debug.GCStats{PauseQuantiles: make([]time.Duration, 5)}
	debug.ReadGCStats(&stats)
	summary := &dto.Summary{
		SampleCount: new(uint64(stats.NumGC)),
		SampleSum:   new(stats.PauseTotal.Seconds()),
	}
	for i, pause := range stats.PauseQuantiles {
		quartile := &dto.Quantile{Quantile: new(float64(i) / 4), Value: new(pause.Seconds())}
		summary.Quantile = append(summary.Quantile, quartile)
	}
	return &dto.MetricFamily{
		Name:   new("go_gc_duration_seconds"),
		Help:   new("The time for which garbage collections stopped the program."),
		Type:   dto.MetricType_SUMMARY.Enum(),
		Metric: []*dto.Metric{{Summary: summary}},
	}
}
