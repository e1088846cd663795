package cli

import (
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/sim"
)

const exitFailed, exitUsage = 1, 2

func TestEveryCommandsHelpHasAnExampleThatParses(t *testing.T) {
	parser := kong.Must(&commands{})
	for _, command := range parser.Model.Leaves(true) {
		help := run(t, "", command.Name, "--help").want(t, 0, "").stdout
		example := regexp.MustCompile(`Example:\s+purse (` + command.Name + `[^>\n]*)`).FindStringSubmatch(help)
		if example == nil {
			t.Errorf("%s has no example tag:\n%s", command.Name, help)
		} else if _, err := parser.Parse(strings.Fields(example[1])); err != nil {
			t.Errorf("%s: %v", example[1], err)
		}
		if got := run(t, "", command.Name, "--version").want(t, 0, "").stdout; !strings.HasPrefix(got, "purse ") || !strings.Contains(got, "go1.") {
			t.Errorf("%s --version printed %q", command.Name, got)
		}
	}
}

func TestMistakeNamesTheHelpOfTheCommandThatWasTyped(t *testing.T) {
	run(t, "", "load", "--player", "3").want(t, exitUsage, `did you mean "--players"`).want(t, exitUsage, `"purse load --help"`)
	run(t, "", "lode").want(t, exitUsage, `"purse --help"`)
}

func TestHelpNeedsNoValidDeclarations(t *testing.T) {
	var said strings.Builder
	p := Program{Game: sim.Game{Name: "empty"}, Stdout: &said, Stderr: &said}
	if help, gen := Run(t.Context(), p, []string{"--help"}), Run(t.Context(), p, []string{"gen"}); help != 0 || gen != exitFailed {
		t.Errorf("help exited with %d and gen with %d:\n%s", help, gen, &said)
	}
}

func TestLoadSaysHowToNameItsServer(t *testing.T) {
	run(t, "", "load", "--url", "7777").want(t, exitUsage, "--url takes")
	gone := httptest.NewServer(nil)
	gone.Close()
	run(t, "", "load", "--url", gone.URL, "--players", "1").want(t, exitFailed, "start the server first")
}
