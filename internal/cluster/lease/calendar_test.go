package lease

import (
	"testing"
	"time"
)

func TestCalendarFollowsTheRegistryAndDoesNotGoBack(t *testing.T) {
	const ms = time.Millisecond
	own, registry := time.Unix(2_000_000_000, 0), time.Unix(1_900_000_000, 0)
	c := NewCalendar(own)
	learn := func(sent, answered, date time.Duration) {
		c.Learn(own.Add(sent), own.Add(answered), registry.Add(date))
	}
	want := func(what string, at, date time.Duration) {
		t.Helper()
		if got := c.Date(own.Add(at)).Sub(registry); got != date {
			t.Errorf("%s: got %v, want %v", what, got, date)
		}
	}
	learn(0, 400*ms, 100*ms)
	want("after a slow first answer", 1000*ms, 700*ms)
	learn(1000*ms, 1002*ms, 1001*ms)
	want("after a quick one", 2000*ms, 1999*ms)
	learn(2000*ms, 4000*ms, 2001*ms)
	want("after another slow one", 4000*ms, 3999*ms)

	learn(4000*ms, 4000*ms, 3000*ms)
	want("with the registry set back a second", 4500*ms, 3999*ms)
	want("once that has caught up", 6000*ms, 5000*ms)
	c.Hear(registry.Add(5020 * ms))
	c.Hear(registry)
	want("after word from a node that is ahead", 6001*ms, 5020*ms)

	learn(7000*ms, 7000*ms, -time.Hour)
	want("with the registry set back an hour", 7000*ms, -time.Hour)
}
