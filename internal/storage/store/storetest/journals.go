package storetest

import (
	"math"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var journalTests = []func(subject){
	journalsKeepTheirEntriesInOrder, journalDropsWhatIsBelowANumber, journalTakesARetriedEntryOnce,
	replaceDeletesJournalsUnlessItFails, keptJournalIsNoJournal,
}

func entry(number int64, data string) store.JournalEntry {
	return store.JournalEntry{Number: number, Data: []byte(data)}
}

func addEntry(name tick.WorldID, number int64, data string) store.JournalChange {
	return store.JournalChange{World: name, JournalEntry: entry(number, data)}
}

func (s subject) writeJournals(changes ...store.JournalChange) {
	s.t.Helper()
	s.ok(s.WriteJournals(s.t.Context(), changes))
}

func (s subject) hasJournal(name tick.WorldID, entries ...store.JournalEntry) {
	s.t.Helper()
	s.equal(must(s.Journal(s.t.Context(), name)), entries)
}

func journalsKeepTheirEntriesInOrder(s subject) {
	s.commit(save(town, 1), save(cave, 1))
	before := s.contents()
	s.hasJournal(town)
	s.writeJournals(addEntry(town, 1, "a"), addEntry(cave, 1, "x"), addEntry(town, 2, "b"))
	s.writeJournals(addEntry(town, 1<<60, "c"))
	s.ok(s.SyncJournals(s.t.Context()))
	s.hasJournal(town, entry(1, "a"), entry(2, "b"), entry(1<<60, "c"))
	s.hasJournal(cave, entry(1, "x"))
	s.equal(must(s.Journaled(s.t.Context())), []tick.WorldID{cave, town})
	s.equal(s.contents(), before)
}

func journalDropsWhatIsBelowANumber(s subject) {
	s.commit(save(town, 1), save(cave, 1))
	s.writeJournals(addEntry(town, 1, "a"), addEntry(town, 2, "b"), addEntry(cave, 1, "x"))
	read := must(s.Journal(s.t.Context(), town))
	s.writeJournals(store.JournalChange{World: town, DropBelow: 2, JournalEntry: entry(3, "c")})
	s.hasJournal(town, entry(2, "b"), entry(3, "c"))
	s.equal(read, []store.JournalEntry{entry(1, "a"), entry(2, "b")})

	s.writeJournals(addEntry(town, 4, "d"), store.JournalChange{World: town, DropBelow: math.MaxInt64})
	s.hasJournal(town)
	s.equal(must(s.Journaled(s.t.Context())), []tick.WorldID{cave})
}

func journalTakesARetriedEntryOnce(s subject) {
	s.commit(save(town, 1))
	s.writeJournals(addEntry(town, 1, "a"))
	s.writeJournals(addEntry(town, 1, "a"))
	s.hasJournal(town, entry(1, "a"))
}

func replaceDeletesJournalsUnlessItFails(s subject) {
	s.commit(save(town, 1))
	s.writeJournals(addEntry(town, 1, "a"))
	s.fails(s.Replace(s.t.Context(), true, func(store.Visitor) error { return errMine }), errMine)
	s.hasJournal(town, entry(1, "a"))
	s.ok(s.Replace(s.t.Context(), true, func(put store.Visitor) error { return put.World(world(town, 1)) }))
	s.hasJournal(town)
}

func keptJournalIsNoJournal(s subject) {
	s.commit(save(town, 1), save(cave, 1))
	s.writeJournals(addEntry(cave, 1, "x"))
	must(s.KeepJournal(s.t.Context(), town, []byte("a recording")))
	s.hasJournal(town)
	s.ok(s.ScrubJournals(s.t.Context()))
	s.hasJournal(cave, entry(1, "x"))
}
