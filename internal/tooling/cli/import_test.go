package cli

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/storage/store/sqlite"
)

func TestImportRefusesAWorldThatNobodyCouldOpen(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, strings.ReplaceAll(exportOf(7), "vault/0", "vault/_0"), "import").want(t, exitFailed, "line 2").want(t, exitFailed, "cannot start with _")
}

func TestExportComesBackTheSameFromAFileOrAPipe(t *testing.T) {
	withCoin(t)
	text := run(t, "", "export").want(t, 0, "").stdout
	must(t, os.WriteFile("saved.jsonl", []byte(text), 0o600))
	run(t, "", "import", "saved.jsonl", "--data", "filed").want(t, 0, "Imported into filed")
	run(t, text, "import", "-", "--data", "piped").want(t, 0, "Imported into piped")
	wantFiles(t, "filed", sqlite.FileName)
	for _, data := range []string{"filed", "piped"} {
		if again := run(t, "", "export", "--data", data).stdout; again != text {
			t.Errorf("%s gives\n%s\nwant\n%s", data, again, text)
		}
	}
}

func TestImportReplacesDataOnlyIfToldToAndTheFileIsValid(t *testing.T) {
	withCoin(t)
	run(t, exportOf(8), "import").want(t, exitFailed, "add --overwrite")
	run(t, exportOf(`"much"`), "import", "--overwrite").want(t, exitFailed, "line 3")
	wantCoin(t, "data/purse", 7)
	run(t, exportOf(8), "import", "--overwrite").want(t, 0, "")
	wantCoin(t, "data/purse", 8)
}

func TestImportRefusesAFolderThatIsInUse(t *testing.T) {
	withCoin(t)
	held, err := sqlite.Open("data/purse")
	must(t, err)
	defer held.Close()
	run(t, exportOf(8), "import", "--overwrite").want(t, exitFailed, "in use by another server")
	wantCoin(t, "data/purse", 7)
}

func TestFailedImportLeavesNoNewFileOrFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("empty", 0o700))
	for _, data := range []string{"empty", "empty/a/b/", "new"} {
		run(t, exportOf(`"much"`), "import", "--data", data).want(t, exitFailed, "line 3")
		run(t, "", "import", "absent.jsonl", "--data", data).want(t, exitFailed, "absent.jsonl")
		wantFiles(t, ".", "empty")
	}
}

// stalling is input that calls a function when it is read, and ends when that returns.
type stalling func()

func (s stalling) Read([]byte) (int, error) {
	s()
	return 0, io.EOF
}

func TestInterruptEndsAnImportThatWaitsForInput(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, interrupt := context.WithCancel(t.Context())
	stdin := io.MultiReader(strings.NewReader(exportOf(7)), stalling(func() {
		interrupt()
		<-t.Context().Done()
	}))
	runWith(ctx, Program{Stdin: stdin}, "import").want(t, exitFailed, "interrupted; nothing was imported")
	wantFiles(t, ".", "")
}

func TestImportSparesAStoreThatAppearsMeanwhile(t *testing.T) {
	t.Chdir(t.TempDir())
	stdin := io.MultiReader(strings.NewReader(exportOf(8)), stalling(func() { run(t, exportOf(7), "import") }))
	runWith(t.Context(), Program{Stdin: stdin}, "import").want(t, exitFailed, "meanwhile")
	wantCoin(t, "data/purse", 7)
}
