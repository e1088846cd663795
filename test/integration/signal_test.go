//go:build unix

package integration_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/orrery/orrery/client"
)

// yardCommand runs the yard in a folder, by way of any programs that are named.
func yardCommand(t *testing.T, folder string, through ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	line := append(through, self, "--addr", "127.0.0.1:0")
	process := exec.CommandContext(t.Context(), line[0], line[1:]...)
	process.Dir = folder
	process.Env = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	return process
}

func servedURL(t *testing.T, log *journal) string {
	_, url, _ := strings.Cut(log.await(t, "serving"), "url=")
	return strings.Fields(url)[0]
}

// Ctrl-C goes to the whole pipeline, and tee is gone before the game has logged anything of it.
func TestCtrlCOnAGamePipedToTeeSavesEverything(t *testing.T) {
	folder, log := t.TempDir(), newJournal()
	game, tee := yardCommand(t, folder), exec.CommandContext(t.Context(), "tee", filepath.Join(folder, "log"))
	from, to, err := os.Pipe()
	must(t, err)
	game.Stdout, game.Stderr = to, to
	tee.Stdin, tee.Stdout = from, log
	must(t, game.Start())
	must(t, tee.Start())
	must(t, from.Close())
	must(t, to.Close())
	ann, err := client.Connect(t.Context(), newYard().game(), servedURL(t, log), client.Options{Patience: -1})
	must(t, err)
	defer ann.Close()
	must(t, ann.Command(t.Context(), Order{Verb: "add", N: 7}))

	must(t, tee.Process.Signal(os.Interrupt))
	_ = tee.Wait()
	must(t, game.Process.Signal(os.Interrupt))
	must(t, game.Wait())
	_, _, again := spawnIn(t, folder, client.Options{Token: ann.Token()})
	wantEqual(t, "the tally", tally(again.View()), 7)
}

// A closing terminal and its shell each send SIGHUP, and systemd sends it together with SIGTERM.
func TestMoreHangUpsDoNotCutAShutdownShort(t *testing.T) {
	process, stderr, c := spawn(t)
	_ = c.Command(ended(t), Order{Verb: "nap", N: 500})
	must(t, process.Process.Signal(syscall.SIGHUP))
	stderr.await(t, "shutting down")
	_ = process.Process.Signal(syscall.SIGHUP)
	_ = process.Process.Signal(syscall.SIGTERM)
	must(t, process.Wait())
}

func TestGameUnderNohupOutlastsAHangUp(t *testing.T) {
	process, log := yardCommand(t, t.TempDir(), "nohup"), newJournal()
	process.Stderr = log
	must(t, process.Start())
	url := servedURL(t, log)
	must(t, process.Process.Signal(syscall.SIGHUP))
	ann, err := client.Connect(t.Context(), newYard().game(), url, client.Options{
		Patience: -1, HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	})
	must(t, err)
	defer ann.Close()
	must(t, ann.Command(t.Context(), Order{Verb: "add", N: 1}))
	must(t, process.Process.Signal(syscall.SIGTERM))
	must(t, process.Wait())
}
