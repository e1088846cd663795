package cli

import (
	"os"
	"strings"
	"testing"
)

// noDatabase is refused as it is parsed, so nothing is dialled.
const noDatabase = "not a URL"

func TestTypedDataFolderWinsOverADatabaseThatWasNotTyped(t *testing.T) {
	t.Chdir(t.TempDir())
	p := Program{Postgres: noDatabase, Stdin: strings.NewReader(exportOf(7))}
	runWith(t.Context(), p, "import", "--data", "copy", "--overwrite").want(t, 0, "Imported into copy")
	runWith(t.Context(), p, "export").want(t, exitFailed, "URL")

	t.Setenv("ORRERY_POSTGRES", noDatabase)
	wantCoin(t, "copy", 7)
	run(t, "", "backup", "copy.db", "--data", "copy").want(t, 0, "Backed up copy")
	run(t, "", "--check", "--data", "copy").want(t, 0, "")
	t.Setenv("ORRERY_DATA", "copy")
	run(t, "", "export").want(t, exitFailed, "URL")
	run(t, "", "export", "--data", "copy", "--postgres", noDatabase).want(t, exitUsage, "--data and --postgres")
}

func TestDefaultsOfTheProgramAreTakenAsTheyAre(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, folder := range []string{"a$$b", "${x}"} {
		var said strings.Builder
		p := Program{Game: purse, Data: folder, Stdin: strings.NewReader(exportOf(7)), Stdout: &said, Stderr: &said}
		Run(t.Context(), p, []string{"import"})
		wantCoin(t, folder, 7)
		outcome{status: Run(t.Context(), p, []string{"export", "--help"}), stderr: said.String()}.want(t, 0, "is "+folder)
	}
	if help := runWith(t.Context(), Program{Postgres: "postgres://ann:${secret}@db"}, "export", "--help").stdout; strings.Contains(help, "secret") {
		t.Errorf("the help shows the password:\n%s", help)
	}
}

func TestArgumentsOfOneRunHaveNoVariables(t *testing.T) {
	for command, want := range map[string]int{"load": 1, "gen": 0, "replay": 0} {
		if help := run(t, "", command, "--help").stdout; strings.Count(help, "$ORRERY_") != want {
			t.Errorf("want %d variables in:\n%s", want, help)
		}
	}
}

func TestCheckPassesAnOlderStoreUnreadAndSaysSo(t *testing.T) {
	withCoin(t)
	const path, userVersion = "data/purse/orrery.db", 63 // the last of its four bytes in SQLite's header
	file, err := os.ReadFile(path)
	must(t, err)
	file[userVersion] = 1
	must(t, os.WriteFile(path, file, 0o600))
	if said := run(t, "", "--check").want(t, 0, "").stdout; !strings.Contains(said, "older format") || strings.Contains(said, "fits them") {
		t.Errorf("it said %q", said)
	}
	run(t, "", "export").want(t, exitFailed, "older format")
}
