package journalfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var town, cave = tick.WorldID{Kind: "town", Key: "0"}, tick.WorldID{Kind: "cave", Key: "\xff"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *File {
	t.Helper()
	f, err := Open(dir, func(string) error { return nil })
	must(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func add(t testing.TB, f *File, name tick.WorldID, number, dropBelow int64, data string) {
	t.Helper()
	entry := store.JournalEntry{Number: number, Data: []byte(data)}
	must(t, f.WriteJournals(t.Context(), []store.JournalChange{{World: name, DropBelow: dropBelow, JournalEntry: entry}}))
}

func texts(t testing.TB, f *File, name tick.WorldID) (all []string) {
	t.Helper()
	entries, err := f.Journal(t.Context(), name)
	must(t, err)
	for _, entry := range entries {
		all = append(all, string(entry.Data))
	}
	return all
}

func contents(t testing.TB, f *File) []byte {
	t.Helper()
	data, err := os.ReadFile(f.path)
	must(t, err)
	return data
}

// afterCrash opens what a crash would leave.
func afterCrash(t testing.TB, data []byte) *File {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, Name), data, 0o600))
	return open(t, dir)
}

func TestFileThatIsCutOrDamagedAnywhereOpensUpToTheTearAndGoesOn(t *testing.T) {
	f, all := open(t, t.TempDir()), []string{"one", "two", "three"}
	var ends []int
	for i, text := range all {
		add(t, f, cave, int64(i+1), 0, text)
		ends = append(ends, int(f.size))
	}
	data := contents(t, f)
	for at := len(firstLine); at < len(data); at++ {
		whole, _ := slices.BinarySearch(ends, at+1)
		flipped := bytes.Clone(data)
		flipped[at] ^= 0x10
		zeroed := append(bytes.Clone(data[:at]), make([]byte, 100)...)
		for _, damaged := range [][]byte{data[:at], flipped, zeroed} {
			torn := afterCrash(t, damaged)
			if cut := len(damaged) - int(torn.size); torn.TornBytes() != int64(cut) {
				t.Fatalf("at %d, %d bytes were cut off, and it says %d", at, cut, torn.TornBytes())
			}
			add(t, torn, cave, 9, 0, "later")
			got := texts(t, afterCrash(t, contents(t, torn)), cave)
			if want := append(slices.Clone(all[:whole]), "later"); !slices.Equal(got, want) {
				t.Fatalf("damage at %d left %q, want %q", at, got, want)
			}
		}
	}
}

func TestFileOfANewerFormatIsRefusedAndLeft(t *testing.T) {
	dir, newer := t.TempDir(), []byte(magic+"2\nsomething")
	must(t, os.WriteFile(filepath.Join(dir, Name), newer, 0o600))
	if _, err := Open(dir, nil); err == nil || !strings.Contains(err.Error(), "newer format") {
		t.Fatalf("got %v", err)
	}
	if left, _ := os.ReadFile(filepath.Join(dir, Name)); !bytes.Equal(left, newer) {
		t.Errorf("the file has become %q", left)
	}
}

func TestScrubLeavesNothingOfDroppedEntriesOrKeptJournals(t *testing.T) {
	f := open(t, t.TempDir())
	add(t, f, town, 1, 0, "a secret")
	add(t, f, town, 2, 2, "a checkpoint")
	kept, err := f.KeepJournal(t.Context(), town, []byte("a secret"))
	must(t, err)
	must(t, f.ScrubJournals(t.Context()))
	if _, err := os.Stat(kept); err == nil || bytes.Contains(contents(t, f), []byte("secret")) {
		t.Error("the secret is still on the disk")
	}
	if got := texts(t, afterCrash(t, contents(t, f)), town); !slices.Equal(got, []string{"a checkpoint"}) {
		t.Errorf("the file has %q", got)
	}
}

func TestRewritesLoseNoWriteThatIsMadeMeanwhile(t *testing.T) {
	f := open(t, t.TempDir())
	var rewrites sync.WaitGroup
	done := make(chan struct{})
	rewrites.Go(func() {
		defer close(done)
		for range 10 {
			if err := f.rewrite(); err != nil {
				t.Error(err)
			}
		}
	})
	var want []string
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
		}
		want = append(want, fmt.Sprint(len(want)))
		add(t, f, town, int64(len(want)), 0, want[len(want)-1])
	}
	rewrites.Wait()
	if got := texts(t, afterCrash(t, contents(t, f)), town); !slices.Equal(got, want) {
		t.Errorf("the file has %d of %d entries", len(got), len(want))
	}
}

func TestFileThatIsMostlyDeadShrinks(t *testing.T) {
	f, piece := open(t, t.TempDir()), strings.Repeat("x", 1<<20)
	for number := int64(1); ; number++ {
		add(t, f, town, number, number, piece)
		f.rewriting.Lock() // This waits for any rewrite that has begun.
		size := int64(len(contents(t, f)))
		f.rewriting.Unlock()
		if size < number<<20 {
			return
		}
		if number > 10*spareBytes>>20 {
			t.Fatal("the file has only grown")
		}
	}
}

func TestOnlyTheNewestJournalsAreKept(t *testing.T) {
	f := open(t, t.TempDir())
	for range store.MaxKeptJournals + 3 {
		_, err := f.KeepJournal(t.Context(), cave, []byte("a recording"))
		must(t, err)
	}
	if kept, _ := os.ReadDir(f.keptFolder()); len(kept) != store.MaxKeptJournals {
		t.Errorf("%d are kept", len(kept))
	}
}

func FuzzDecodeFile(f *testing.F) {
	f.Add(encodeFrame([]store.JournalChange{{World: town, JournalEntry: store.JournalEntry{Number: 1, Data: []byte("x")}}}))
	f.Fuzz(func(t *testing.T, frames []byte) {
		data := append([]byte(firstLine), frames...)
		if whole, err := decodeFile(data, func(store.JournalChange) {}); err != nil || whole < len(firstLine) || whole > len(data) {
			t.Errorf("%d of %d bytes are whole: %v", whole, len(data), err)
		}
	})
}
