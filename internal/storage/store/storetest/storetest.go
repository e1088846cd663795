// Package storetest is the one test suite that every store.Store must pass.
package storetest

import (
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// Run tests a store. open returns a new, empty one, which Run closes.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	groups := [][]func(subject){
		worldTests, characterTests, linkTests, banTests, postTests,
		certificateTests, shapeTests, sequenceTests, journalTests, scanAndReplaceTests, callTests,
	}
	for _, group := range groups {
		for _, test := range group {
			name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
			t.Run(name[strings.LastIndex(name, ".")+1:], func(t *testing.T) {
				s := subject{open(t), t}
				defer func() {
					if err := s.Close(); err != nil && !errors.Is(err, store.ErrClosed) {
						t.Error(err)
					}
				}()
				test(s)
			})
		}
	}
	t.Run("agreesWithMemory", func(t *testing.T) { agreesWithMemory(t, open) })
}

// subject is a store under test. Its own methods end the test on an error.
type subject struct {
	store.Store
	t *testing.T
}

var (
	town = tick.WorldID{Kind: "town", Key: "0"}
	cave = tick.WorldID{Kind: "cave", Key: "0"}

	errMine = errors.New("the test's own error")
)

func (s subject) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s subject) fails(err, want error) {
	s.t.Helper()
	if !errors.Is(err, want) {
		s.t.Fatalf("got error %v, want %v", err, want)
	}
}

func (s subject) equal(got, want any) {
	s.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.t.Fatalf("(-want +got):\n%s", diff)
	}
}

// must passes on a read's result. It panics, as it cannot take a test beside a call's results.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s subject) commit(changes ...store.Change) {
	s.t.Helper()
	for _, change := range changes {
		s.ok(s.Commit(s.t.Context(), change))
	}
}

// changesNothing commits a change, and checks its error and that the store is as it was.
func (s subject) changesNothing(change store.Change, want error) {
	s.t.Helper()
	before := s.contents()
	s.fails(s.Commit(s.t.Context(), change), want)
	s.equal(s.contents(), before)
}

func (s subject) contents() []any {
	s.t.Helper()
	return Contents(s.t, s.Store)
}

// Contents lists everything that a scan of a store visits, in order.
func Contents(t testing.TB, s store.Store) []any {
	t.Helper()
	var seen []any
	if err := s.Scan(t.Context(), visitor(func(v any) error { seen = append(seen, v); return nil })); err != nil {
		t.Fatal(err)
	}
	return seen
}

type worldRow struct {
	World tick.WorldID
	Row   store.Row
}

func visitor(see func(any) error) store.Visitor {
	return store.Visitor{
		Key:       func(key []byte) error { return see(key) },
		Shape:     func(v store.Shape) error { return see(v) },
		World:     func(v store.WorldRecord) error { return see(v) },
		Row:       func(name tick.WorldID, v store.Row) error { return see(worldRow{name, v}) },
		Character: func(v store.Character) error { return see(v) },
		Link:      func(v store.AccountLink) error { return see(v) },
		Ban:       func(v store.Ban) error { return see(v) },
		Post:      func(v store.Post) error { return see(v) },
	}
}

func world(name tick.WorldID, serial int64) store.WorldRecord {
	return store.WorldRecord{Name: name, Serial: serial, Header: []byte{'h', byte(serial)}}
}

func save(name tick.WorldID, serial int64, rows ...store.Row) store.Change {
	return store.Change{World: &store.WorldChange{WorldRecord: world(name, serial), Rows: rows}}
}

func deletion(name tick.WorldID, serial int64) store.Change {
	return store.Change{World: &store.WorldChange{WorldRecord: world(name, serial), Delete: true}}
}

func row(home, block int64, data string) store.Row {
	return store.Row{Home: home, Block: block, Data: []byte(data)}
}

func character(player string, version int64) store.Character {
	return store.Character{Player: player, Version: version, Holder: town, Data: []byte{'c', byte(version)}}
}

func write(characters ...store.Character) store.Change { return store.Change{Characters: characters} }

func post(id string, to tick.Address) store.Post {
	return store.Post{ID: id, From: cave, To: to, Data: []byte("for " + id)}
}

func send(posts ...store.Post) store.Change { return store.Change{Posts: posts} }
