package orrerytest_test

import (
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/orrerytest"
	"github.com/orrery/orrery/sim"
)

// example stands in for the *testing.T that a test would pass.
type example struct{ testing.TB }

func (example) Helper()                           {}
func (example) Fatal(args ...any)                 { log.Panic(args...) }
func (example) Fatalf(format string, args ...any) { log.Panicf(format, args...) }
func (example) Errorf(format string, args ...any) { log.Panicf(format, args...) }

type (
	Dig    struct{}
	Pocket struct{ Gems int }
)

var mine = sim.Game{
	Name:  "mine",
	Types: []sim.Type{sim.Command[Dig]("dig"), sim.Component[Pocket]("pocket", sim.OwnerOnly)},
	Worlds: []sim.Kind{{Name: "shaft", Persistent: true, Handlers: []sim.Handler{
		sim.OnCreate(func(w *sim.World, player sim.Entity) { w.Add(player, Pocket{}) }),
		sim.OnCommand(func(w *sim.World, player sim.Entity, _ Dig) error {
			sim.Col[Pocket](w).Mut(player).Gems++
			return nil
		}),
	}}},
}

func ExampleStart() {
	g := orrerytest.Start(example{}, mine)
	ann, bob := g.Join("ann"), g.Join("bob")
	fmt.Println(ann.Command(Dig{}))

	// Each view holds what that player's client was sent, and no more.
	fmt.Println(client.Get[Pocket](ann.View(), ann.Entity()))
	fmt.Println(client.Get[Pocket](bob.View(), ann.Entity()))
	// Output:
	// <nil>
	// {1} true
	// {0} false
}

func ExampleGame_Restart() {
	g := orrerytest.Start(example{}, mine)
	ann := g.Join("ann")
	fmt.Println(ann.Command(Dig{}), g.Restart(mine, time.Hour), ann.Reconnect())
	fmt.Println(client.Get[Pocket](ann.View(), ann.Entity()))
	// Output:
	// <nil> <nil> <nil>
	// {1} true
}
