package replica_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/replica"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

type Fire struct{ Power int }

func manifestOf(t *testing.T, types ...sim.Type) *schema.Manifest {
	rules, err := game.Compile(sim.Game{Name: "test", Types: types, Worlds: []sim.Kind{{Name: "yard"}}})
	if err != nil {
		t.Fatal(err)
	}
	return &rules.Manifest
}

func welcomed(t *testing.T, welcome wire.Welcome) (*replica.Replica, error) {
	r := replica.New(manifestOf(t, sim.Command[Fire]("fire")), wire.Hello{})
	_, err := r.Receive(wire.Marshal(&welcome))
	return r, err
}

func TestClientFindsItsTypesByNameOnANewerServer(t *testing.T) {
	newer := manifestOf(t, sim.Command[struct{}]("jump"), sim.Command[Fire]("fire"))
	r, err := welcomed(t, wire.Welcome{Protocol: wire.Version, Schema: newer})
	if err != nil {
		t.Fatal(err)
	}
	receive(t, r, &wire.Enter{Epoch: 1, TickRate: 30})
	_, err = r.Command(Fire{})
	message := slices.Concat(r.Due()...)
	must(t, err)
	if request, err := wire.ReadRequest(message); err != nil || request.Type != 1 {
		t.Errorf("the command went as type %d, %v", request.Type, err)
	}
}

func TestClientRefusesAServerThatItWouldMisread(t *testing.T) {
	vast := &schema.Type{Kind: schema.Array, Length: 1 << 29, Elem: &schema.Type{Kind: schema.Bool}}
	for want, welcome := range map[string]wire.Welcome{
		"protocol 2 and the server protocol 3": {Protocol: 3},
		"schema is broken":                     {Protocol: 2, Schema: &schema.Manifest{Components: []schema.Entry{{Type: vast}}}},
		`"fire" is not the one`:                {Protocol: 2, Schema: manifestOf(t, sim.Command[struct{ Power string }]("fire"))},
		"update the client":                    {Protocol: 2, Schema: manifestOf(t)},
	} {
		if _, err := welcomed(t, welcome); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestClientTakesMoreEnumNamesButNotFewer(t *testing.T) {
	type Colour uint8
	type Paint struct{ With Colour }
	with := func(names ...string) *schema.Manifest {
		return manifestOf(t, sim.Enum[Colour](names...), sim.Command[Paint]("paint"))
	}
	for count, fits := range map[int]bool{1: false, 2: true, 3: true} {
		welcome := wire.Welcome{Protocol: wire.Version, Schema: with([]string{"red", "green", "blue"}[:count]...)}
		if _, err := replica.New(with("red", "green"), wire.Hello{}).Receive(wire.Marshal(&welcome)); (err == nil) != fits {
			t.Errorf("with %d names on the server: %v", count, err)
		}
	}
}
