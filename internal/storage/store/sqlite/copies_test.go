package sqlite

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// startWith opens and closes a store as a build with the given conversions would, and returns the
// copy that it made.
func startWith(t *testing.T, dir, conversions string) string {
	t.Helper()
	s := open(t, dir)
	ok(t, s.CopyBeforeConverting(t.Context(), conversions))
	ok(t, s.Close())
	return s.NewCopy()
}

func savedOnce(t *testing.T, dir string) {
	s := open(t, dir)
	ok(t, s.Commit(t.Context(), save(town, 1)))
	ok(t, s.Close())
}

// toFormat2 turns the store in dir into one of format 2.
func toFormat2(t *testing.T, dir string) {
	c, err := connect(filepath.Join(dir, FileName), writeSettings)
	ok(t, err)
	ok(t, c.exec(`DROP TABLE certificates`))
	ok(t, c.exec(`DROP TABLE sequences`))
	ok(t, c.exec(`DROP TRIGGER pieces_go_with_their_character`))
	ok(t, c.exec(`DROP TABLE character_pieces`))
	ok(t, c.exec(`ALTER TABLE characters DROP COLUMN pieces`))
	ok(t, c.exec(`DELETE FROM migrations WHERE version_id > 2`))
	ok(t, c.exec(`PRAGMA user_version = 2`))
	ok(t, c.close())
}

func TestOnlyAStartWithOtherConversionsCopiesAndThreeCopiesAreKept(t *testing.T) {
	dir := t.TempDir()
	var made []string
	for i, start := range []struct {
		conversions string
		copies      bool
	}{{"new", false}, {"a", true}, {"a", false}, {"b", true}, {"", false}, {"b", true}, {"c", true}} {
		path := startWith(t, dir, start.conversions)
		if (path != "") != start.copies {
			t.Fatalf("start %d made the copy %q", i, path)
		}
		if path != "" {
			made = append(made, filepath.Base(path))
		}
	}
	wantFiles(t, filepath.Join(dir, CopiesFolder), append(made[1:], conversionsName)...)
}

func TestOlderFormatIsCopiedOnceBeforeItsUpgrade(t *testing.T) {
	dir := t.TempDir()
	savedOnce(t, dir)
	toFormat2(t, dir)
	path := startWith(t, dir, "a")
	wantFiles(t, filepath.Dir(path), filepath.Base(path), conversionsName)
	copied := readFile(t, path)
	if version := copied[63]; version != 2 {
		t.Errorf("the copy is in format %d", version)
	}
	wantSave(t, open(t, image{FileName: copied}.folder(t)), town, 1)
}

func TestFullDiskStopsAnUpgradeAndLosesNothing(t *testing.T) {
	d := newDisk(t)
	savedOnce(t, d.dir)
	earlier := startWith(t, d.dir, "a")
	toFormat2(t, d.dir)
	before := imageOf(t, d.dir)
	disks.Store(filepath.Dir(earlier), d)
	defer disks.Delete(filepath.Dir(earlier))
	d.before(func(string) int32 { return diskFull })

	_, err := Open(d.dir)
	mentions(t, err, "left as they are", "disk is full", "needs up to 1 MiB")
	wantUntouched(t, d.dir, before)
	wantFiles(t, filepath.Dir(earlier), filepath.Base(earlier), conversionsName)
	d.before(nil)
	wantSave(t, open(t, d.dir), town, 1)
}

func TestErasureReachesTheCopies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := open(t, dir)
		churn(t, s)
		ok(t, s.Close())
		first, second := startWith(t, dir, "a"), startWith(t, dir, "b")
		ok(t, os.WriteFile(second+".1.partial", readFile(t, second), 0o600)) // A crash can leave this.

		s = open(t, dir)
		eraseEvery(t, s, 4)
		eraseEvery(t, s, 2)
		wantFiles(t, filepath.Dir(first), filepath.Base(first), filepath.Base(second), conversionsName)
		for _, path := range []string{first, second} {
			names := map[string]bool{}
			for _, name := range regexp.MustCompile(`<name \d+>`).FindAll(readFile(t, path), -1) {
				names[string(name)] = true
			}
			if len(names) != population/2 {
				t.Errorf("%d names can be read in %s, want %d", len(names), path, population/2)
			}
		}

		ok(t, os.WriteFile(first, make([]byte, 4096), 0o600))
		mentions(t, s.Commit(t.Context(), store.Change{Erase: []string{"1"}}), first, "erase again")
		ok(t, os.Remove(first))
		eraseEvery(t, s, 1)
		ok(t, s.Close())
	})
}

func TestErasureReachesTheParkedPostsInTheCopies(t *testing.T) {
	type gift struct{ Worth int32 }
	giftType, err := new(schema.Compiler).Compile(reflect.TypeFor[gift]())
	ok(t, err)
	catalogue := &schema.Catalogue{Types: []schema.Named{{Family: schema.Events, Name: "gift", Type: giftType}}}
	coder := codec.NewCodec(catalogue, map[int64]string{1: codec.Shapes(catalogue)[0]})
	parked := func(id string, from tick.WorldID, sender, addressee string) store.Post {
		envelope := tick.Envelope{Sender: sender, Addressee: tick.Address{Player: addressee}, Reason: "full"}
		return store.Post{ID: id, From: from, To: tick.Parked, Data: coder.EncodePost(envelope, &gift{7})}
	}
	dir := t.TempDir()
	s := open(t, dir)
	ok(t, s.Commit(t.Context(), store.Change{Posts: []store.Post{
		parked("sent", town, "annabel", "bob"),
		parked("no way back", tick.WorldID{}, "", "annabel"),
		parked("returnable", town, "bob", "annabel"),
		parked("unrelated", town, "bob", "eve"),
	}}))
	ok(t, s.Close())
	path := startWith(t, dir, "a")

	ok(t, open(t, dir).Commit(t.Context(), store.Change{Erase: []string{"annabel"}}))
	copied := readFile(t, path)
	if bytes.Contains(copied, []byte("annabel")) {
		t.Error("the copy still names the player")
	}
	left, err := open(t, image{FileName: copied}.folder(t)).Posts(t.Context(), tick.Parked, 0, 10)
	ok(t, err)
	want := []store.Post{parked("returnable", town, "bob", tick.ErasedPlayer), parked("unrelated", town, "bob", "eve")}
	if !slices.EqualFunc(left, want, func(a, b store.Post) bool { return a.ID == b.ID && bytes.Equal(a.Data, b.Data) }) {
		t.Errorf("the copy has the parked posts %v", left)
	}
}

func TestDowngradesThatDieDoNotPushOutAnOlderCopy(t *testing.T) {
	dir := t.TempDir()
	savedOnce(t, dir)
	beforeUpgrade := startWith(t, dir, "a")
	s := open(t, dir)
	for range maxCopies {
		var dying sync.WaitGroup
		dying.Go(func() {
			_ = s.Downgrade(t.Context(), func(string) (string, error) {
				runtime.Goexit()
				return "", nil
			})
		})
		dying.Wait()
	}
	var kept string
	ok(t, s.Downgrade(t.Context(), func(copyPath string) (string, error) {
		kept = copyPath
		return "b", nil
	}))
	wantFiles(t, filepath.Dir(kept), filepath.Base(beforeUpgrade), filepath.Base(kept), conversionsName)
}
