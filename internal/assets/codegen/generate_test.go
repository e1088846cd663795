package codegen_test

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/assets/codegen"
	"github.com/orrery/orrery/internal/engine/schema"
)

var update = flag.Bool("update", false, "rewrite the expected files")

// The client's own tests play a game with this schema and these types, which holds the two sides together.
const (
	sampleSchema = "../../../sdk/js/test/sample.json"
	sampleTypes  = "../../../sdk/js/test/sample.gen.ts"
)

func TestGenerateCoversEveryKindWhateverTheOrder(t *testing.T) {
	var manifest schema.Manifest
	if err := json.Unmarshal(read(t, sampleSchema), &manifest); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(sampleTypes, codegen.Generate("sample", &manifest), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	slices.Reverse(manifest.Components)
	if diff := cmp.Diff(string(read(t, sampleTypes)), string(codegen.Generate("sample", &manifest))); diff != "" {
		t.Errorf("if this is meant, run the test with -update (-want +got):\n%s", diff)
	}
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	body, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return body
}
