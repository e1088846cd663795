package main

import (
	"flag"
	"os"
	"syscall"
	"testing"
)

var (
	kills = flag.Int("kills", 20, "how often the kill test kills its server; it is stopped in good order a third as often")
	seed  = flag.Uint64("seed", 1, "chooses the kill test's moments and trades")
)

func TestKilledMarketLosesAndDoublesNothing(t *testing.T) {
	o := newOrdeal(t, os.Kill)
	for kill := range *kills {
		o.endure(o.choose(kill))
	}
	o.settle()
	if *kills >= 20 && o.recovered == 0 {
		t.Error("no journal had a command that the saves lacked")
	}
}

func TestStoppedMarketLosesNothingAtAll(t *testing.T) {
	o := newOrdeal(t, syscall.SIGTERM)
	for stop := range *kills / 3 {
		o.endure(moment{gathered: stop%3 != 1, updates: 1 + o.random.IntN(15*customers), trading: true})
	}
	if total := o.settle(); total.rollbacks > 0 || total.lost > 0 || o.oldest > 0 {
		t.Errorf("%d rollbacks were told of, %d answers lost, and %d ticks", total.rollbacks, total.lost, o.oldest)
	}
}

// choose aims the first kills at the making of the store and at the first saves, and then takes each sort in turn.
func (o *ordeal) choose(kill int) moment {
	spins := o.random.IntN(1 << o.random.IntN(15))
	switch {
	case kill == 0 || kill%10 == 9:
		return moment{file: "orrery.lock", spins: spins}
	case kill == 1:
		return moment{file: "orrery.db", spins: spins}
	case kill < 5 || kill%10 == 7:
		return moment{updates: 1 + o.random.IntN(2*customers), trading: true, spins: spins}
	case kill%10 == 6:
		return moment{gathered: true, updates: customers * (maxAge + 10 + o.random.IntN(30)), spins: spins}
	}
	return moment{gathered: true, updates: customers * (3 + o.random.IntN(15)), trading: true, spins: spins}
}
