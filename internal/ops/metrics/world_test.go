package metrics

import (
	"testing"
	"time"
)

func TestWorldsAddUpInTheirKindOnceASecond(t *testing.T) {
	k := new(Server).AddKind("town", 120, []string{"move", "fight", "greet"})
	for range 2 {
		w := k.NewWorld()
		for tick := 1; tick <= 250; tick++ {
			w.Ran("greet", 3)
			w.Ran("move", 1)
			w.Ran("fight", 2)
			if w.Ticked(Bounds[1], 5) {
				w.Publish(9)
			}
		}
		if totals := w.Totals(); totals.Ticks != 250 || totals.Busy != 250*Bounds[1] || totals.Spent[2] != 750 {
			t.Errorf("the world's own totals are %+v", totals)
		}
	}
	got := [...]int64{int64(k.Ticks.Counts[1].Load()), k.Spent[0].Load(), k.Spent[1].Load(), k.Spent[2].Load(), k.Acts.Load()}
	if want := [...]int64{480, 480, 960, 1440, 2400}; got != want {
		t.Errorf("ticks, the three times and acts are %v, want %v", got, want)
	}
}

// BenchmarkTick is all the counting of a tick of four systems, with the one reading of the clock that it adds.
func BenchmarkTick(b *testing.B) {
	code := []string{"motion.Steer", "motion.Move", "main.wander", "main.bounce", "main.join"}
	w, began := new(Server).AddKind("town", 30, code).NewWorld(), time.Now()
	for b.Loop() {
		for _, name := range code[:4] {
			w.Ran(name, time.Microsecond)
		}
		if w.Ticked(min(time.Since(began), 10*time.Microsecond), 2) {
			w.Publish(22)
		}
	}
}
