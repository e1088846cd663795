package sqlite

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

func noise(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(rand.Uint32())
	}
	return data
}

func rowsOf(name tick.WorldID, serial int64, rows ...store.Row) store.Change {
	return store.Change{World: &store.WorldChange{WorldRecord: store.WorldRecord{Name: name, Serial: serial, Header: noise(64)}, Rows: rows}}
}

// BenchmarkLargeWorld has one row of 500 bytes in each home.
func BenchmarkLargeWorld(b *testing.B) {
	for _, count := range []int64{1_000, 50_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir, serial, data := b.TempDir(), int64(1), noise(500)
			s := open(b, dir)
			ok(b, s.Replace(b.Context(), false, func(put store.Visitor) error {
				err := put.World(store.WorldRecord{Name: town, Serial: serial})
				for home := int64(0); home < count && err == nil; home++ {
					err = put.Row(town, store.Row{Home: home, Data: data})
				}
				return err
			}))
			b.Run("commit one row", func(b *testing.B) {
				for b.Loop() {
					serial++
					ok(b, s.Commit(b.Context(), rowsOf(town, serial, store.Row{Home: rand.Int64N(count), Data: noise(500)})))
				}
			})
			b.Run("read 81 homes", func(b *testing.B) {
				homes := make([]int64, 81)
				for b.Loop() {
					for i := range homes {
						homes[i] = rand.Int64N(count)
					}
					_, err := s.Rows(b.Context(), town, homes)
					ok(b, err)
				}
			})
			ok(b, s.Close())
			b.Run("open", func(b *testing.B) {
				for b.Loop() {
					ok(b, open(b, dir).Close())
				}
			})
		})
	}
}

// BenchmarkCrowdedWorld saves 200 rows of 4 KB and 1,000 characters of 100 bytes.
func BenchmarkCrowdedWorld(b *testing.B) {
	s, pool := open(b, b.TempDir()), noise(1<<16)
	some := func(size int) []byte { return pool[rand.IntN(len(pool)-size):][:size] }
	for n := int64(1); b.Loop(); n++ {
		change := rowsOf(town, n)
		for block := range int64(200) {
			change.World.Rows = append(change.World.Rows, store.Row{Block: block, Data: some(4096)})
		}
		for i := range 1000 {
			change.Characters = append(change.Characters,
				store.Character{Player: fmt.Sprint("guest-", i), Version: n, Holder: town, Data: some(100)})
		}
		ok(b, s.Commit(b.Context(), change))
	}
}

// BenchmarkManyWorlds saves one row in each of 750 worlds at once.
func BenchmarkManyWorlds(b *testing.B) {
	s := open(b, b.TempDir())
	for n := int64(1); b.Loop(); n++ {
		var group sync.WaitGroup
		for i := range 750 {
			group.Go(func() {
				if err := s.Commit(b.Context(), rowsOf(nthWorld(i), n, store.Row{Data: noise(200)})); err != nil {
					b.Error(err)
				}
			})
		}
		group.Wait()
	}
}
