package integration_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/sim"
)

const storeFile = "orrery.db"

func TestSecondServerOnAFolderIsRefused(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a")
		_, err := orrery.NewServer(d.rules, d.options)
		wantText(t, fmt.Sprint(err), d.options.Data, "in use by another server")
		d.settle(ann, Deal{Verb: "make", Serial: 1})
	})
}

func TestDataThatCannotBeUsedIsRefusedByNameAndLeftUntouched(t *testing.T) {
	type changedItem struct{ Colour string }
	for name, c := range map[string]struct {
		spoil func(file []byte, rules *sim.Game)
		want  []string
	}{
		"damaged": {func(file []byte, _ *sim.Game) { clear(file[:200]) }, []string{storeFile, "damaged"}},
		"newer": {
			func(file []byte, _ *sim.Game) { binary.BigEndian.PutUint32(file[60:], 99) }, // SQLite's user_version
			[]string{storeFile, "format 99", "newer build"},
		},
		"a field is gone": {
			func(_ []byte, rules *sim.Game) {
				*rules = newYard().game()
				rules.Worlds[0].Name = "depot"
				rules.Types = append(rules.Types, sim.Component[changedItem]("item"))
			},
			[]string{"does not fit", `"item"`, "serial"},
		},
		"a kind is gone": {func(_ []byte, rules *sim.Game) { rules.Worlds = rules.Worlds[1:] }, []string{"does not fit", `"depot"`}},
	} {
		t.Run(name, func(t *testing.T) {
			inDepot(t, func(t *testing.T, d *depot) {
				token := d.guestWith("depot/a", 1).Token()
				d = d.restart()
				path, rules := filepath.Join(d.options.Data, storeFile), d.rules
				sound, err := os.ReadFile(path)
				must(t, err)
				spoilt := slices.Clone(sound)
				c.spoil(spoilt, &rules)
				must(t, os.WriteFile(path, spoilt, 0o600))

				_, err = orrery.NewServer(rules, d.options)
				wantText(t, fmt.Sprint(err), append(c.want, d.options.Data)...)
				after, err := os.ReadFile(path)
				must(t, err)
				wantEqual(t, "the file is as it was", bytes.Equal(after, spoilt), true)

				must(t, os.WriteFile(path, sound, 0o600))
				wantItems(t, "once that is undone", held(d.login(token, "depot/a")), 1)
			})
		})
	}
}
