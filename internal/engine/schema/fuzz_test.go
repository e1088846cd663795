package schema_test

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/sim"
)

func FuzzTag(f *testing.F) {
	types := []any{
		0.0, float32(0), 0, int8(0), uint32(0), int64(0), uint64(0), "", false, Mood(0), Item{}, [2]float64{}, sim.List[float64]{}, sim.Optional[int16]{},
	}
	for i, tag := range []string{"step=0.01,smooth,min=-1,max=1e3", "step=0.5, angle,default=2", "default=-3,was=Old", "min=1.5,max=2.5", "max=3", "default=wary"} {
		f.Add(uint8(i), tag)
	}
	compiler := schema.Compiler{Enums: map[reflect.Type][]string{reflect.TypeFor[Mood](): {"calm", "wary"}}}
	f.Fuzz(func(t *testing.T, which uint8, tag string) {
		field := reflect.StructField{Name: "Value", Type: reflect.TypeOf(types[int(which)%len(types)]), Tag: reflect.StructTag("orrery:" + strconv.Quote(tag))}
		compiled, err := compiler.Compile(reflect.StructOf([]reflect.StructField{field}))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "field Value") {
				t.Fatalf("the error does not name the field: %v", err)
			}
			return
		}
		if _, err := json.Marshal(compiled); err != nil {
			t.Fatalf("clients cannot be told of it: %v", err)
		}
		initial, again := reflect.New(compiled.Go).UnsafePointer(), reflect.New(compiled.Go).UnsafePointer()
		compiled.Reset(initial)
		_ = compiled.DecodeUntrusted(compiled.Append(nil, initial), again) // a default may be beyond what a client may send
		if err := compiled.DecodeExact(compiled.AppendExact(nil, initial), again); err != nil {
			t.Fatalf("its default cannot be saved: %v", err)
		}
	})
}

// FuzzPatch is of the JSON that the console's edits and an export's values are in.
func FuzzPatch(f *testing.F) {
	sampler := typeOf[Sampler](f)
	full := Sampler{Maybe: sim.Some(Item{Name: "a\"é"}), Items: sim.ListOf(Item{}, Item{Count: 5}), Huge: 1 << 63}
	f.Add(string(sampler.AppendJSON(nil, unsafe.Pointer(&full))))
	f.Add(` { "maybe" : {"name":{"base64":"YQ=="}}, "double":"NaN", "mood":2, "big":"-1e3", "\u006fn":true } `)
	f.Fuzz(func(t *testing.T, text string) {
		var s, again Sampler
		if sampler.Patch(text, unsafe.Pointer(&s)) != nil {
			return
		}
		var theirs map[string]json.RawMessage
		ours, _ := schema.JSON(strings.TrimSpace(text)).Members()
		if err := json.Unmarshal([]byte(strings.TrimSpace(text)), &theirs); err != nil || len(theirs) != len(ours) {
			t.Fatalf("it has %d keys, and for encoding/json %d, %v", len(ours), len(theirs), err)
		}
		for _, m := range ours {
			if !bytes.Equal(m.Value, theirs[m.Key]) {
				t.Fatalf("%s is %s, and for encoding/json %s", m.Key, m.Value, theirs[m.Key])
			}
		}
		written := sampler.AppendJSON(nil, unsafe.Pointer(&s))
		err := sampler.Patch(string(written), unsafe.Pointer(&again))
		if err != nil || !bytes.Equal(sampler.AppendExact(nil, unsafe.Pointer(&s)), sampler.AppendExact(nil, unsafe.Pointer(&again))) {
			t.Fatalf("%s came back as %+v, %v", written, again, err)
		}
	})
}

func FuzzWellFormed(f *testing.F) {
	sampler := typeOf[Sampler](f)
	full := Sampler{Maybe: sim.Some(Item{Name: "a"}), Items: sim.ListOf(Item{}, Item{Count: 5})}
	whole := sampler.Append(nil, unsafe.Pointer(&full))
	if !sampler.WellFormed(string(whole)) {
		f.Error("a whole value is refused")
	}
	for size := range whole {
		f.Add(whole[:size])
		f.Add(slices.Concat(whole[:size], []byte{2}, whole[size+1:]))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		if err := sampler.Decode(src, unsafe.Pointer(&Sampler{})); err != nil && sampler.WellFormed(string(src)) {
			t.Fatalf("it is well formed, but %v", err)
		}
	})
}

func TestHugeArrayOfNothingIsCheckedAtOnce(t *testing.T) {
	nothing := &schema.Type{Kind: schema.Array, Length: math.MaxInt, Elem: &schema.Type{Kind: schema.Struct}}
	if optional := (schema.Type{Kind: schema.Optional, Elem: nothing}); !optional.WellFormed("\x01") {
		t.Error("it is refused")
	}
}
