package sqlite

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/internal/storage/store"
)

// torn is a synced image on which a random half of the sectors written since have landed too.
func torn(synced, written image, random *rand.Rand) image {
	files := image{}
	for name, data := range synced {
		later := written[name]
		data = append(bytes.Clone(data), make([]byte, max(0, len(later)-len(data)))...)
		for start := 0; start < len(later); start += 512 {
			if random.IntN(2) == 0 {
				copy(data[start:], later[start:min(start+512, len(later))])
			}
		}
		files[name] = data
	}
	return files
}

func TestPowerCutLosesNoCommitThatReturned(t *testing.T) {
	type cut struct {
		files    image
		returned int64
	}
	var cuts []cut
	var returned int64
	d, random := newDisk(t), rand.New(rand.NewPCG(1, 2))
	cutNow := func() {
		synced := d.afterPowerCut()
		delete(synced, FileName+".new")
		cuts = append(cuts, cut{synced, returned}, cut{torn(synced, imageOf(t, d.dir), random), returned})
	}
	d.before(func(call string) int32 {
		if call != "write" || random.IntN(10) == 0 {
			cutNow()
		}
		return 0
	})
	for range 2 {
		s := open(t, d.dir)
		for range 5 {
			ok(t, s.Commit(t.Context(), save(town, returned+1)))
			returned++
			cutNow()
			if returned%5 == 2 { // the saves that follow overwrite the log's start
				ok(t, s.writer.conn.exec("PRAGMA wal_checkpoint(RESTART)"))
			}
		}
		ok(t, s.Close())
		cutNow()
	}

	for i, cut := range cuts {
		s := open(t, cut.files.folder(t))
		if got := savedAt(t, s, town); got < cut.returned {
			t.Fatalf("cut %d of %d left save %d, but save %d had returned", i, len(cuts), got, cut.returned)
		}
		ok(t, s.Close())
	}
}

func TestStoreOutlivesAFailureAtEveryStepOfACommit(t *testing.T) {
	for name, code := range map[string]int32{"full disk": diskFull, "I/O error": ioError} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(t)
			s := open(t, d.dir)
			for n := int64(1); ; n++ {
				left := n // the nth call fails, and all after it
				d.before(func(string) int32 {
					left--
					if left <= 0 {
						return code
					}
					return 0
				})
				err := s.Commit(t.Context(), save(town, n))
				d.before(nil)
				if left > 0 {
					ok(t, err)
					wantSave(t, open(t, d.afterPowerCut().folder(t)), town, n)
					return
				}
				mentions(t, err, s.path)
				if errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrConflict) {
					t.Fatalf("%v says not to try again", err)
				}
				wantSave(t, s, town, n-1)
				ok(t, s.Commit(t.Context(), save(town, n)))
			}
		})
	}
}

func TestReplaceOnAFullDiskChangesNothing(t *testing.T) {
	d := newDisk(t)
	s := open(t, d.dir)
	ok(t, s.Commit(t.Context(), save(town, 1)))
	d.before(func(string) int32 { return diskFull })
	mentions(t, s.Replace(t.Context(), true, func(put store.Visitor) error {
		change := bulk(12).World // more than the cache holds
		ok(t, put.World(change.WorldRecord))
		for _, row := range change.Rows {
			if put.Row(change.Name, row) != nil {
				d.before(nil) // a careless fill goes on, with the transaction gone
			}
		}
		return nil
	}), "disk is full")
	wantSave(t, s, town, 1)
	ok(t, s.Commit(t.Context(), save(town, 2)))
}
