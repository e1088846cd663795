package wire_test

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/replica"
)

// The fixtures are golden exchanges as they once were, so goldenGame's types have to stay as they are.
func TestGoClientDecodesWhatEarlierServersSent(t *testing.T) {
	paths, _ := filepath.Glob("../../compat/testdata/fixtures/*/server.json")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		var file goldenFile
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &file)
		}
		if err != nil || len(file.Steps) == 0 || len(file.Lossy) == 0 {
			t.Fatalf("%s has no exchanges: %v", path, err)
		}
		decodeAgain(t, file.Steps, false)
		decodeAgain(t, file.Lossy, true)
	}
}

func decodeAgain(t *testing.T, steps []goldenStep, datagrams bool) {
	rules := goldenRules(t)
	client := newReplica(rules)
	client.Hello()
	client.UseDatagrams(datagrams)
	for _, step := range steps {
		var outcome replica.Outcome
		message, err := hex.DecodeString(step.Server + step.Datagram)
		switch {
		case err != nil:
		case step.Server != "":
			outcome, err = client.Receive(message)
		case step.Datagram != "":
			outcome = client.ReceiveDatagram(message)
		case step.Send["command"] != nil: // so that its result is awaited
			_, _, err = client.Command(Tag{})
		}
		if err != nil {
			t.Fatalf("%s: %v", step.Note, err)
		}
		if step.Expect == nil {
			continue
		}
		var got map[string]any
		text, err := json.Marshal(expectation(rules, client.View(), outcome))
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(text, &got); err != nil || !cmp.Equal(step.Expect, got) {
			t.Fatalf("%s: %v (-then +now):\n%s", step.Note, err, cmp.Diff(step.Expect, got))
		}
	}
}
