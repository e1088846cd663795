package postgres

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// member is a node that has claimed so many worlds, and twice as many seats.
type member struct {
	*Store
	id      store.NodeID
	batches int64
}

func newMember(b *testing.B, worlds int) *member {
	m := &member{Store: open(b, pgtest.Start(b, "fsync=on").Database(), Together)}
	var err error
	m.id, err = m.Register(b.Context(), "http://node")
	ok(b, err)
	var orders []store.ClaimOp
	for i := range worlds {
		for _, name := range []store.ClaimKey{{Kind: "duel", Key: fmt.Sprint(i)}, {Key: fmt.Sprint("a", i)}, {Key: fmt.Sprint("b", i)}} {
			orders = append(orders, store.ClaimOp{Verb: store.Claim, Name: name, To: m.id})
		}
	}
	m.exchange(b, orders...)
	return m
}

func (m *member) exchange(b *testing.B, orders ...store.ClaimOp) {
	m.batches++
	_, _, err := m.Exchange(b.Context(), m.id, store.Batch{Number: m.batches, Ops: orders})
	ok(b, err)
}

// weigh reports the log that each of an operation's parts writes, and on Linux the processor time that it takes in the server.
func (m *member) weigh(b *testing.B, parts int, unit string) (report func()) {
	read := func() (wal, cpu float64) {
		ok(b, m.readers.QueryRow(b.Context(), `SELECT pg_current_wal_lsn() - '0/0'`).Scan(&wal))
		pids, err := sqlstore.All(queryConn{b.Context(), m.readers}, sqlstore.Scalar[int], `SELECT pid FROM pg_stat_activity WHERE application_name = $1`, m.tag)
		ok(b, err)
		for _, pid := range pids {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid))
			if errors.Is(err, os.ErrNotExist) { // This is not Linux, or the process has ended.
				continue
			}
			ok(b, err)
			nanoseconds, _, _ := strings.Cut(string(stat), " ")
			ran, err := strconv.ParseFloat(nanoseconds, 64)
			ok(b, err)
			cpu += ran / float64(time.Microsecond)
		}
		return wal, cpu
	}
	wal, cpu := read()
	return func() {
		walAfter, cpuAfter := read()
		b.ReportMetric((walAfter-wal)/float64(b.N*parts), "wal-B/"+unit)
		b.ReportMetric((cpuAfter-cpu)/float64(b.N*parts), "postgres-µs/"+unit)
	}
}

// BenchmarkDirectory shows that a node's upkeep, and a login, cost the same however much has been claimed.
func BenchmarkDirectory(b *testing.B) {
	for _, worlds := range []int{10, 10_000} {
		m := newMember(b, worlds)
		b.Run(fmt.Sprint("upkeep/worlds=", worlds), func(b *testing.B) {
			var mark uint64
			defer m.weigh(b, 1, "beat")()
			for b.Loop() {
				_, err := m.Renew(b.Context(), m.id, store.Status{})
				ok(b, err)
				m.exchange(b)
				_, err = m.Orphans(b.Context(), 1)
				ok(b, err)
				_, mark, err = m.NewPosts(b.Context(), m.id, mark)
				ok(b, err)
			}
		})
		b.Run(fmt.Sprint("login/worlds=", worlds), func(b *testing.B) {
			defer m.weigh(b, 1, "login")()
			for b.Loop() {
				seat := store.ClaimKey{Key: fmt.Sprint("guest:", rand.Uint64())}
				m.exchange(b, store.ClaimOp{Verb: store.Claim, Name: seat, To: m.id})
				_, err := m.Character(b.Context(), seat.Key)
				ok(b, err)
				m.exchange(b, store.ClaimOp{Verb: store.Release, Name: seat})
			}
		})
		b.Run(fmt.Sprint("lookup/worlds=", worlds), func(b *testing.B) { // as a post to another node's world does
			defer m.weigh(b, 1, "lookup")()
			for b.Loop() {
				m.exchange(b, store.ClaimOp{Verb: store.Claim, Name: store.ClaimKey{Kind: "duel", Key: fmt.Sprint(rand.IntN(worlds))}, To: m.id})
			}
		})
	}
}

// BenchmarkSaves has 200 worlds save at once, as they do each second. Each writes a row of 2 kB, and characters of 300 B.
func BenchmarkSaves(b *testing.B) {
	const worlds = 200
	for _, players := range []int{0, 2, 10} {
		b.Run(fmt.Sprint("players=", players), func(b *testing.B) {
			m, noise := newMember(b, worlds), make([]byte, 2000)
			defer m.weigh(b, worlds, "save")()
			for serial := int64(1); b.Loop(); serial++ {
				_, _ = rand.NewChaCha8([32]byte{byte(serial)}).Read(noise)
				var group sync.WaitGroup
				for i := range worlds {
					name := tick.WorldID{Kind: "duel", Key: fmt.Sprint(i)}
					change := store.Change{World: &store.WorldChange{
						WorldRecord: store.WorldRecord{Name: name, Serial: serial, Header: noise[:60]}, Rows: []store.Row{{Data: noise}},
					}}
					for p := range players {
						change.Characters = append(change.Characters, store.Character{Player: fmt.Sprint(i, "/", p), Version: serial, Holder: name, Data: noise[:300]})
					}
					group.Go(func() {
						if err := m.Commit(b.Context(), change); err != nil {
							b.Error(err)
						}
					})
				}
				group.Wait()
			}
		})
	}
}
