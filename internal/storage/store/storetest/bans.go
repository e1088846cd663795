package storetest

import "github.com/orrery/orrery/internal/storage/store"

var banTests = []func(subject){
	banIsFoundReplacedAndLifted, bansAreListedNewestFirst, banNeedsAPlayer, banOutlastsTheCharacter,
}

func ban(player string, since int64) store.Ban {
	return store.Ban{Player: player, Reason: "said '; --", Since: since, Until: 1 << 50}
}

func banIsFoundReplacedAndLifted(s subject) {
	ctx := s.t.Context()
	s.ok(s.Ban(ctx, ban("ann", 1)))
	s.equal([]store.Ban{must(s.Banned(ctx, "ann")), must(s.Banned(ctx, "bob"))}, []store.Ban{ban("ann", 1), {}})
	s.ok(s.Ban(ctx, store.Ban{Player: "ann", Since: 2}))
	s.ok(s.Unban(ctx, "bob"))
	s.equal(s.contents(), []any{store.Ban{Player: "ann", Since: 2}})
	s.ok(s.Unban(ctx, "ann"))
	s.equal(s.contents(), []any{})
}

func bansAreListedNewestFirst(s subject) {
	ctx := s.t.Context()
	for _, b := range []store.Ban{ban("ann", 1), ban("cy", 2), ban("bob", 2), ban("di", 3)} {
		s.ok(s.Ban(ctx, b))
	}
	s.equal(must(s.Bans(ctx, 3)), []store.Ban{ban("di", 3), ban("bob", 2), ban("cy", 2)})
}

func banNeedsAPlayer(s subject) {
	s.equal(s.Ban(s.t.Context(), ban("", 1)) != nil, true)
	s.equal(s.contents(), []any{})
}

func banOutlastsTheCharacter(s subject) {
	s.ok(s.Ban(s.t.Context(), ban("ann", 1)))
	s.commit(write(character("ann", 1)), store.Change{Erase: []string{"ann"}})
	s.equal(s.contents(), []any{ban("ann", 1)})
}
