package scaffold

import (
	"os/exec"
	"strings"
	"testing"
)

func TestGitIgnoresSavesAndSecretsWhereverTheyAreButNoSource(t *testing.T) {
	folder := t.TempDir()
	if err := copyStarter(folder, "game"); err != nil {
		t.Fatal(err)
	}
	git := func(args ...string) string {
		said, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", folder}, args...)...).Output()
		if err != nil {
			t.Fatalf("git %s: %v", args[0], err)
		}
		return strings.Join(strings.Fields(string(said)), " ")
	}
	git("init")
	const private = "data/game/orrery.db saves/orrery.db saves/orrery.db-wal saves/admin-token monday.db saves.jsonl saves.jsonl.gz " +
		"recordings/a.orrec .env privkey.pem"
	const public = " main.go go.mod web/main.ts web/data/items.json testdata/crash.orrec"
	if ignored := git(strings.Fields("check-ignore " + private + public)...); ignored != private {
		t.Errorf("git ignores %s", ignored)
	}
}
