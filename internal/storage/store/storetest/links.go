package storetest

import (
	"fmt"
	"sync"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var linkTests = []func(subject){
	linkIsFoundFromBothEnds, neitherEndTakesASecondLink, linkNeedsBothEnds, oneRivalWinsALink, erasingFreesBothEndsOfALink,
	linksOfHeldCharactersAreListed,
}

func link(account, player string) store.AccountLink {
	return store.AccountLink{Account: account, Player: player}
}

func linkIsFoundFromBothEnds(s subject) {
	ctx := s.t.Context()
	s.ok(s.Link(ctx, "a", "ann"))
	s.equal([]string{must(s.Linked(ctx, "a")), must(s.LinkedTo(ctx, "ann"))}, []string{"ann", "a"})
	s.equal([]string{must(s.Linked(ctx, "ann")), must(s.LinkedTo(ctx, "a"))}, []string{"", ""})
}

func neitherEndTakesASecondLink(s subject) {
	ctx := s.t.Context()
	s.ok(s.Link(ctx, "a", "ann"))
	s.ok(s.Link(ctx, "a", "ann"))
	s.fails(s.Link(ctx, "a", "bob"), store.ErrConflict)
	s.fails(s.Link(ctx, "b", "ann"), store.ErrConflict)
	s.equal(s.contents(), []any{link("a", "ann")})
}

func linkNeedsBothEnds(s subject) {
	s.equal(s.Link(s.t.Context(), "", "ann") != nil && s.Link(s.t.Context(), "a", "") != nil, true)
	s.equal(s.contents(), []any{})
}

func oneRivalWinsALink(s subject) {
	errs := make([]error, 8)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { errs[i] = s.Link(s.t.Context(), fmt.Sprint(i), "ann") })
	}
	group.Wait()
	for i, err := range errs {
		if must(s.LinkedTo(s.t.Context(), "ann")) == fmt.Sprint(i) {
			s.ok(err)
		} else {
			s.fails(err, store.ErrConflict)
		}
	}
	s.equal(len(s.contents()), 1)
}

func erasingFreesBothEndsOfALink(s subject) {
	ctx := s.t.Context()
	s.ok(s.Link(ctx, "a", "ann"))
	s.ok(s.Link(ctx, "b", "bob"))
	s.commit(store.Change{Erase: []string{"ann", "b"}})
	s.equal(s.contents(), []any{link("b", "bob")})
	s.ok(s.Link(ctx, "a", "cy"))
	s.ok(s.Link(ctx, "c", "ann"))
}

func linksOfHeldCharactersAreListed(s subject) {
	ctx := s.t.Context()
	held := func(player string, holder tick.WorldID) store.Character {
		return store.Character{Player: player, Version: 1, Holder: holder, Data: []byte("data")}
	}
	s.ok(s.Commit(ctx, store.Change{Characters: []store.Character{held("ann", town), held("bob", tick.WorldID{}), held("cy", town)}}))
	s.ok(s.Link(ctx, "a", "ann"))
	s.ok(s.Link(ctx, "b", "bob"))
	s.equal(must(s.HeldLinks(ctx, town)), []store.AccountLink{link("a", "ann")})
	s.equal(len(must(s.HeldLinks(ctx, tick.WorldID{}))), 0)
}
