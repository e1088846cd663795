package cli

import (
	"context"
	"os"
	"runtime"
	"syscall"
	"testing"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestExportFailsIfItsOutputDoes(t *testing.T) {
	withCoin(t)
	runWith(t.Context(), Program{Stdout: fullDisk{}}, "export").want(t, exitFailed, syscall.ENOSPC.Error())
}

func TestBackupNeverReplacesAFile(t *testing.T) {
	withCoin(t)
	must(t, os.WriteFile("taken", []byte("mine"), 0o600))
	run(t, "", "backup", "taken").want(t, exitFailed, "choose another name")
	text, err := os.ReadFile("taken")
	must(t, err)
	if string(text) != "mine" {
		t.Errorf("the file holds %q", text)
	}
}

func TestInterruptedBackupOrExportSaysSo(t *testing.T) {
	withCoin(t)
	must(t, os.Mkdir("backups", 0o700))
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	runWith(ctx, Program{}, "export").want(t, exitFailed, "interrupted; the export is not complete")
	runWith(ctx, Program{}, "backup", "backups/one").want(t, exitFailed, "interrupted; no backup was made")
	wantFiles(t, "backups", "")
}

func TestMistakenCommandSaysWhatIsWrongAndMakesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "", "export").want(t, exitFailed, "there is no store")
	run(t, "", "backup", "one").want(t, exitFailed, "there is no store")
	run(t, "", "backup").want(t, exitUsage, "<file>")
	run(t, "", "backup", "-").want(t, exitUsage, "needs a file's name")
	for _, command := range [][]string{{"serve", "--addr", "127.0.0.1:0"}, {"backup", "one"}, {"export"}, {"import"}} {
		run(t, exportOf(7), append(command, "--data", "")...).want(t, exitUsage, "--data is empty")
	}
	wantFiles(t, ".", "")
}

func TestExportClosesItsFileToOtherUsers(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such permissions")
	}
	withCoin(t)
	file, err := os.Create("saves.jsonl")
	must(t, err)
	defer file.Close()
	must(t, file.Chmod(0o644))
	runWith(t.Context(), Program{Stdout: file}, "export").want(t, 0, "")
	info, err := file.Stat()
	must(t, err)
	if info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("the file has %d bytes, and the mode %v", info.Size(), info.Mode())
	}
}
