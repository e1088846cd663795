package cli

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/storage/store/sqlite"
)

func TestKeysAreRotatedExportedAndRetiredAndMistakesChangeNothing(t *testing.T) {
	withCoin(t)
	run(t, "", "rotate-key", "--data", "mistyped").want(t, 1, "has no saves")
	run(t, "", "rotate-key").want(t, 1, "no signing key yet")
	run(t, strings.Replace(exportOf(7), "\n", "\n{\"key\":\"c2VjcmV0\"}\n", 1), "import", "--overwrite").want(t, 0, "")
	run(t, "", "retire-keys").want(t, 1, "run rotate-key first")
	must(t, withStore("data/purse", func(*sqlite.Store) error {
		run(t, "", "rotate-key").want(t, 1, "in use")
		return nil
	}))

	run(t, "", "rotate-key").want(t, 0, "retire-keys: 1.")
	run(t, run(t, "", "export").stdout, "import", "--data", "copy").want(t, 0, "")
	run(t, "", "rotate-key", "--data", "copy").want(t, 0, "retire-keys: 2.")
	run(t, "", "retire-keys", "--data", "copy").want(t, 0, "only the tokens of its newest")
	run(t, "", "rotate-key", "--data", "copy").want(t, 0, "retire-keys: 1.")
	wantCoin(t, "copy", 7)
}
