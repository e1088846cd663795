package storetest

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var characterTests = []func(subject){
	characterComesBackAsLastWritten, staleCharacterUndoesTheWholeChange, erasingTakesTheCharacterAndItsPosts,
	heldFollowsACharacterFromWorldToWorld, piecesFollowTheDataUntilTheyAreDropped,
}

func (s subject) character(player string) store.Character {
	return must(s.Character(s.t.Context(), player))
}

func characterComesBackAsLastWritten(s subject) {
	s.equal(s.character("ann"), store.Character{Player: "ann"})
	s.commit(write(character("ann", 1)))
	s.equal(s.character("ann"), character("ann", 1))
	released := store.Character{Player: "ann", Version: 2}
	s.commit(write(released))
	s.equal(s.character("ann"), released)
}

func staleCharacterUndoesTheWholeChange(s subject) {
	s.populate()
	s.commit(write(character("ann", 2)))
	for _, stale := range []store.Character{
		character("ann", 0), character("ann", 1), character("ann", 2), character("ann", 4),
		character("nobody", 0), character("nobody", 2), character("newcomer", 1),
	} {
		change := withEverything(save(town, 2, row(0, 0, "x")))
		change.Characters = append(change.Characters, stale)
		s.changesNothing(change, store.ErrConflict)
	}
}

func erasingTakesTheCharacterAndItsPosts(s subject) {
	ann, bob := tick.Address{Player: "ann"}, tick.Address{Player: "bob"}
	s.commit(
		write(character("ann", 1), character("bob", 1)),
		send(post("1", ann), post("2", bob), post("3", tick.Address{World: town}), post("4", tick.Address{})),
		store.Change{Erase: []string{"ann", "nobody", ""}},
	)
	s.equal(s.character("ann"), store.Character{Player: "ann"})
	s.equal(s.ids(ann, 0, 9), []string{})
	s.equal(len(s.contents()), 4)
	s.changesNothing(write(character("ann", 2)), store.ErrConflict)
	s.commit(write(character("ann", 1)))
}

func heldFollowsACharacterFromWorldToWorld(s subject) {
	ctx, annex := s.t.Context(), tick.WorldID{Kind: "town", Key: "1"}
	in := func(holder tick.WorldID, player string, version int64) store.Character {
		ch := character(player, version)
		ch.Holder = holder
		return ch
	}
	s.commit(write(in(town, "bob", 1), in(annex, "cy", 1), in(town, "ann", 1), in(tick.WorldID{}, "dee", 1)))
	s.commit(write(in(town, "bob", 2)))
	s.equal(must(s.Held(ctx, town)), []store.Character{in(town, "ann", 1), in(town, "bob", 2)})
	s.equal(must(s.Held(ctx, tick.WorldID{})), []store.Character{})
	s.equal(must(s.Holders(ctx)), []tick.WorldID{town, annex})

	s.commit(write(in(annex, "ann", 2), in(tick.WorldID{}, "bob", 3), in(cave, "dee", 2)), store.Change{Erase: []string{"cy"}})
	s.equal(must(s.Held(ctx, town)), []store.Character{})
	s.equal(must(s.Held(ctx, annex)), []store.Character{in(annex, "ann", 2)})
	s.equal(must(s.Holders(ctx)), []tick.WorldID{cave, annex})
}

func piecesFollowTheDataUntilTheyAreDropped(s subject) {
	split := func(version int64, kept int, data, piece string) store.Change {
		ch := character("ann", version)
		ch.Data = []byte(data)
		ch.KeptPieces = kept
		ch.Piece = []byte(piece)
		return write(ch)
	}
	has := func(data string) {
		s.equal(string(s.character("ann").Data), data)
		s.equal(must(s.Held(s.t.Context(), town)), []store.Character{s.character("ann")})
		s.equal(s.contents(), []any{s.character("ann")})
	}
	s.changesNothing(split(1, 1, "a", "1"), store.ErrConflict)
	s.commit(split(1, 0, "a\x00", "\x00\xff1"), split(2, 1, "b\x00\xc3", "2\x00"))
	has("b\x00\xc3\x00\xff12\x00")
	s.commit(split(3, 2, "c", ""))
	has("c\x00\xff12\x00")
	s.changesNothing(split(4, 1, "d", "3"), store.ErrConflict)
	s.changesNothing(split(4, 3, "d", "3"), store.ErrConflict)
	s.changesNothing(split(5, 0, "d", "3"), store.ErrConflict)
	s.commit(split(4, 0, "d", "3"))
	has("d3")
	s.commit(split(5, 0, "e", ""))
	has("e")
	s.commit(split(6, 0, "f", "4"), store.Change{Erase: []string{"ann"}}, split(1, 0, "g", "5"))
	has("g5")
}
