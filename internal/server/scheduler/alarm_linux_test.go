package scheduler

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

// BenchmarkTicksDuringCollection runs one world on one processor, while a large heap is collected
// again and again. It reports the share of ticks that began over 5 ms late.
func BenchmarkTicksDuringCollection(b *testing.B) {
	type link struct{ next *link }
	var heap *link
	for range 5_000_000 {
		heap = &link{heap}
	}
	for _, name := range []string{"timer", "alarm"} {
		b.Run(name, func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			pool := poolOfOne()
			if name == "alarm" {
				defer pool.UseAlarm()()
			}
			var ticks, late atomic.Int64
			var runner atomic.Pointer[Runner]
			r, _ := runBusyWorld(b, pool, func(*sim.World) {
				if r := runner.Load(); r != nil {
					ticks.Add(1)
					if time.Since(r.pacer.due) > 5*time.Millisecond {
						late.Add(1)
					}
				}
			}, func(*tick.Out) {})
			runner.Store(r)
			for b.Loop() {
				runtime.GC()
			}
			b.ReportMetric(100*float64(late.Load())/float64(ticks.Load()), "%late")
		})
	}
	runtime.KeepAlive(heap)
}

func TestPoolSetsItsAlarmWhileItWaitsAndTicksOnWithoutIt(t *testing.T) {
	pool := poolOfOne()
	stop := sync.OnceFunc(pool.UseAlarm())
	defer stop()
	var ticks atomic.Int64
	runBusyWorld(t, pool, func(*sim.World) { ticks.Add(1) }, func(*tick.Out) {})
	waitUntil := func(what string, done func() bool) {
		for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("gave up waiting for", what)
			}
		}
	}

	waitUntil("the alarm to be set", func() bool {
		var setting unix.ItimerSpec
		if err := unix.TimerfdGettime(pool.alarm.fd, &setting); err != nil {
			t.Fatal(err)
		}
		return ticks.Load() > 1 && setting.Value.Nano() > 0
	})
	stop()
	before := ticks.Load()
	waitUntil("more ticks", func() bool { return ticks.Load() > before+1 })
}
