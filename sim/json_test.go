package sim_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/orrery/orrery/sim"
)

type satchel struct {
	Items  sim.List[Note]
	Levels sim.List[uint8]
	Owner  sim.Optional[string]
	Marks  sim.Optional[sim.List[int]] `json:",omitzero"`
}

func TestListAndOptionalAreTheirValuesInJSON(t *testing.T) {
	for want, value := range map[string]satchel{
		`{"Items":[],"Levels":[],"Owner":null}`: {},
		`{"Items":[{"Text":"a"}],"Levels":[1,2],"Owner":"","Marks":[3]}`: {
			sim.ListOf(Note{"a"}), sim.ListOf[uint8](1, 2), sim.Some(""), sim.Some(sim.ListOf(3)),
		},
	} {
		text, err := json.Marshal(value)
		must(t, err)
		same(t, "as JSON", string(text), want)

		back := satchel{Items: sim.ListOf(Note{}, Note{}), Owner: sim.Some("ann")}
		must(t, json.Unmarshal(text, &back))
		same(t, "read back", fmt.Sprint(back), fmt.Sprint(value))
	}
}

func TestUnmarshallingChangesNoCopyOfAList(t *testing.T) {
	list := sim.ListOf(1, 2)
	before := list
	must(t, json.Unmarshal([]byte("[3]"), &list))
	same(t, "the copy", before.Slice(), []int{1, 2})

	err := json.Unmarshal([]byte(`[4,"five"]`), &list)
	mentions(t, verdict(err), "cannot unmarshal string")
	same(t, "after an error", list.Slice(), []int{3})
}
