package main

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

func TestTeamHasADefaultForEachField(t *testing.T) {
	f := start(t)
	first, second := f.form(f.damage, Changes{}), f.form(f.damage, Changes{Orders: sim.Some("")})
	want := Team{Station{f.ship, Damage}, "Repair team", named(f.damage, Deck{"Deck 1"}), normal, "Repair whatever is damaged."}
	same(t, get[Team](f.damage, first), want)
	want.Name, want.Orders = "Repair team 2", ""
	same(t, get[Team](f.damage, second), want)
	same(t, roster(f.damage, first)+", "+roster(f.damage, second), "Spanner, Rivet")
}

func TestEditChangesJustTheFieldsThatItNames(t *testing.T) {
	f := start(t)
	team, crew, brig := f.form(f.damage, Changes{Orders: sim.Some("Hold.")}), seen[Officer](f.damage), named(f.damage, Room{"Brig"})
	want := get[Team](f.damage, team)

	f.do(f.damage, EditTeam{team, Changes{Location: sim.Some(brig), Priority: sim.Some[Priority](0)}})
	want.Location, want.Priority = brig, 0
	same(t, get[Team](f.damage, team), want)
	same(t, roster(f.damage, team), "Spanner")

	f.do(f.damage, EditTeam{team, Changes{Name: sim.Some("Aft"), Orders: sim.Some("Wait."), Officers: officers(crew[1], crew[2], crew[1])}})
	want.Name, want.Orders = "Aft", "Wait."
	same(t, get[Team](f.damage, team), want)
	same(t, roster(f.damage, team), "Rivet Flux")
}

func TestRefusedCommandChangesNothing(t *testing.T) {
	f := start(t)
	team, crew := f.form(f.damage, Changes{}), seen[Officer](f.damage)
	f.form(f.damage, Changes{Name: sim.Some("Fore")})
	medic, stranger := f.seat("medic", Station{f.ship, Medical}), f.seat("stranger", Station{f.other, Damage})
	before := get[Team](f.damage, team)

	for _, c := range []struct {
		Changes
		reason string
	}{
		{Changes{Name: sim.Some(" ")}, "give the team a name"},
		{Changes{Location: sim.Some(crew[0])}, "a deck or a room"},
		{Changes{Location: sim.Some(seen[Room](stranger)[0])}, "no longer there"},
		{Changes{Officers: officers(crew[2], crew[1])}, "Rivet is on Fore"},
		{Changes{Officers: officers(seen[Officer](medic)[0])}, "no longer there"},
		{Changes{Officers: officers(seen[Room](f.damage)[0])}, "not one of your officers"},
		{Changes{Officers: officers(seen[Officer](stranger)[0])}, "no longer there"},
	} {
		c.Orders = sim.Some("changed")
		f.refused(f.damage, EditTeam{team, c.Changes}, c.reason)
		f.refused(f.damage, FormTeam{c.Changes}, c.reason)
	}
	for _, p := range []*orrerytest.Player{medic, stranger, f.director, f.Join("visitor")} {
		for _, command := range []any{EditTeam{Team: team}, AddOfficer{team, crew[3]}, RemoveOfficer{team, crew[0]}, ClearTeam{team}} {
			if p.Command(command) == nil {
				t.Errorf("%+v was carried out for somebody else", command)
			}
		}
	}
	f.refused(f.director, EditTeam{Team: f.ship}, "not one of your teams")
	f.refused(f.director, FormTeam{}, "only a station")
	same(t, get[Team](f.damage, team), before)
	same(t, len(seen[Team](f.damage)), 2)
	same(t, roster(f.damage, 0), "Flux Gasket Solder Torque")
}

func TestOfficersComeAndGoAndClearingFreesThem(t *testing.T) {
	f := start(t)
	team, crew := f.form(f.damage, Changes{}), seen[Officer](f.damage)
	f.do(f.damage, AddOfficer{team, crew[3]})
	f.do(f.damage, AddOfficer{team, crew[4]})
	f.do(f.damage, RemoveOfficer{team, crew[0]})
	same(t, roster(f.damage, team), "Gasket Solder")
	f.do(f.damage, ClearTeam{team})
	same(t, roster(f.damage, 0), "Spanner Rivet Flux Gasket Solder Torque")
	same(t, f.damage.View().Has(team), false)
}

func TestTeamRepairsOnlyItsOwnKindOfFaultWhereItIs(t *testing.T) {
	f := start(t)
	for _, c := range []Strike{
		{named(f.damage, System{"Shields"}), Damage, 30}, {named(f.damage, System{"Shields"}), Damage, 30},
		{named(f.damage, System{"Helm"}), Damage, 50}, {named(f.damage, Room{"Armoury"}), Security, 50},
	} {
		f.do(f.director, c)
	}
	faults, crew := seen[Fault](f.director), seen[Officer](f.damage)
	left := func() (severity [3]float64) {
		for i, e := range faults {
			severity[i] = get[Fault](f.director, e).Severity
		}
		return severity
	}
	team := f.form(f.damage, Changes{Location: sim.Some(named(f.damage, Deck{"Deck 3"})), Officers: officers(crew[:2]...)})
	f.Run(5 * time.Second)
	same(t, left(), [3]float64{40, 50, 50})

	f.do(f.director, Pause{true})
	f.do(f.damage, EditTeam{team, Changes{Priority: sim.Some[Priority](3)}})
	f.Run(time.Minute)
	same(t, left()[0], 40)
	f.do(f.director, Pause{false})
	f.Run(5 * time.Second)
	same(t, f.director.View().Has(faults[0]), false)

	f.do(f.damage, EditTeam{team, Changes{Location: sim.Some(named(f.damage, Room{"Signals"}))}}) // on the helm's deck
	f.Run(5 * time.Second)
	same(t, left(), [3]float64{0, 50, 50})
}

func TestStationSeesItsOwnShipAndRoleAndTheDirectorSeesAll(t *testing.T) {
	f := start(t)
	medic, stranger, visitor := f.seat("medic", Station{f.ship, Medical}), f.seat("stranger", Station{f.other, Damage}), f.Join("visitor")
	f.form(f.damage, Changes{})
	f.do(f.director, Strike{named(medic, Room{"Brig"}), Medical, 10})
	count := func(p *orrerytest.Player) [6]int {
		return [...]int{
			len(seen[Simulator](p)), len(seen[Room](p)), len(seen[Officer](p)), len(seen[Team](p)), len(seen[Fault](p)), len(seen[Station](p)),
		}
	}
	same(t, count(f.damage), [...]int{1, 12, 6, 1, 0, 1})
	same(t, count(medic), [...]int{1, 12, 6, 0, 1, 1})
	same(t, count(stranger), [...]int{1, 12, 6, 0, 0, 1})
	same(t, count(visitor), [...]int{2, 0, 0, 0, 0, 0})
	same(t, count(f.director), [...]int{2, 24, 36, 1, 1, 4})
}

func TestOneDirectorAloneDirects(t *testing.T) {
	f := start(t)
	for _, command := range []any{Launch{"Mine"}, Retire{f.other}, Strike{Severity: 1}, Pause{true}} {
		f.refused(f.damage, command, "only the flight director")
	}
	f.refused(f.director, Strike{f.ship, Medical, 1}, "needs a system")
	f.refused(f.director, Retire{f.damage.Entity()}, "no such simulator")
	f.refused(f.damage, Sit{Station{f.ship, Director}}, "no such station")
	f.refused(f.damage, Sit{chair}, "someone else is directing")

	f.director.Drop()
	f.do(f.damage, Sit{chair})
	same(t, f.director.Reconnect(), nil)
	f.refused(f.director, Pause{true}, "only the flight director")
}

func TestRetiringAShipTakesAllAboardAndUnseatsItsStations(t *testing.T) {
	f := start(t)
	f.form(f.damage, Changes{})
	f.do(f.director, Retire{f.ship})
	same(t, [...]int{len(seen[Team](f.director)), len(seen[Officer](f.director)), len(seen[Station](f.damage))}, [...]int{0, 18, 0})
	same(t, seen[Simulator](f.damage)[0], f.other)
}

func TestEverythingOutlastsARestartOrACrash(t *testing.T) {
	f := start(t)
	f.do(f.director, Strike{named(f.damage, System{"Helm"}), Damage, 50})
	f.do(f.director, Pause{true})
	for _, stop := range []func(sim.Game, time.Duration) error{f.Restart, f.Crash} {
		team := f.form(f.damage, Changes{Orders: sim.Some("Hurry.")})
		before, names := get[Team](f.damage, team), roster(f.damage, team)
		same(t, stop(game, time.Hour), nil)
		same(t, f.damage.Reconnect(), nil)
		f.Run(time.Second)
		same(t, get[Team](f.damage, team), before)
		same(t, roster(f.damage, team), names)
		same(t, get[Fault](f.damage, seen[Fault](f.damage)[0]).Severity, 50)
	}
	same(t, f.director.Reconnect(), nil)
	f.do(f.director, Pause{false})
	f.Run(13 * time.Second)
	same(t, len(seen[Fault](f.damage)), 0)
}

func TestBotsUseTheCommands(t *testing.T) {
	f := start(t)
	bots := []*orrerytest.Player{f.director, f.damage, f.Join("a"), f.Join("b"), f.Join("c")}
	r, taken := rand.New(rand.NewPCG(1, 2)), map[reflect.Type]bool{}
	for range 100 {
		for _, bot := range bots {
			if command := decide(r, bot.View()); bot.Command(command) == nil {
				taken[reflect.TypeOf(command)] = true
			}
		}
	}
	same(t, len(taken), 9) // every command but Retire and Pause
}

func TestGeneratedTypesAreCurrent(t *testing.T) {
	orrerytest.CheckGenerated(t, game, "web/game.gen.ts")
}
