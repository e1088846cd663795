package storetest

import (
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

var postTests = []func(subject){
	postsGoToOneAddress, postsComeInPages, storedPostIsPassedOver, seqIsNeverUsedTwice, addresseesAreWorldsWithPosts,
	redirectReplacesOnlyAPostThatIsThere,
}

var listeners tick.Address

func (s subject) posts(to tick.Address) []store.Post {
	return must(s.Posts(s.t.Context(), to, 0, 1000))
}

func (s subject) ids(to tick.Address, after int64, limit int) (ids []string) {
	for _, p := range must(s.Posts(s.t.Context(), to, after, limit)) {
		ids = append(ids, p.ID)
	}
	return ids
}

func postsGoToOneAddress(s subject) {
	ann, inTown, both := tick.Address{Player: "ann"}, tick.Address{World: town}, tick.Address{Player: "ann", World: town}
	s.commit(send(post("1", ann), post("2", inTown), post("3", listeners), post("4", both)))
	for to, want := range map[tick.Address][]string{
		ann: {"1", "4"}, both: {"1", "4"}, inTown: {"2"}, listeners: {"3"}, {World: cave}: nil,
	} {
		s.equal(s.ids(to, 0, 9), want)
		s.equal(must(s.CountPosts(s.t.Context(), to)), len(want))
	}
	got, want := s.posts(inTown)[0], post("2", inTown)
	want.Seq = got.Seq
	s.equal(got, want)
}

func postsComeInPages(s subject) {
	s.commit(send(post("z", listeners), post("m", listeners)), send(post("a", listeners)))
	s.equal(s.ids(listeners, 0, 2), []string{"z", "m"})
	s.equal(s.ids(listeners, s.posts(listeners)[1].Seq, 2), []string{"a"})
	s.equal(s.ids(listeners, 0, 0), []string{})
	s.equal(s.ids(listeners, 0, -1), []string{})
}

func redirectReplacesOnlyAPostThatIsThere(s subject) {
	ann := tick.Address{Player: "ann"}
	s.commit(send(post("1", listeners), post("2", listeners)))
	s.equal(s.Redirect(s.t.Context(), "1", post("1+", ann)), nil)
	s.equal(s.ids(listeners, 0, 9), []string{"2"})
	got, want := s.posts(ann)[0], post("1+", ann)
	want.Seq = got.Seq
	s.equal(got, want)

	s.commit(store.Change{Taken: []string{"1+"}})
	s.equal(s.Redirect(s.t.Context(), "1", post("1+", ann)), nil)
	s.equal(s.ids(ann, 0, 9), []string{})
}

func storedPostIsPassedOver(s subject) {
	s.commit(send(post("1", listeners), post("1", tick.Address{Player: "ann"})))
	s.equal(len(s.contents()), 1)
	s.changesNothing(send(store.Post{ID: "1", Data: []byte("other")}), nil)
	s.changesNothing(store.Change{Taken: []string{"unknown"}}, nil)
	s.equal(s.ids(listeners, 0, 9), []string{"1"})
}

func seqIsNeverUsedTwice(s subject) {
	p := post("1", listeners)
	p.Seq = 1 // the store's to give
	s.commit(send(p))
	first := s.posts(listeners)[0].Seq
	s.commit(store.Change{Taken: []string{"1"}})
	s.equal(s.ids(listeners, 0, 9), []string{})

	s.commit(send(p))
	s.equal(s.ids(listeners, first, 9), []string{"1"})
	second := s.posts(listeners)[0].Seq
	s.ok(s.replace(true, p))
	s.equal(s.ids(listeners, second, 9), []string{"1"})
}

func addresseesAreWorldsWithPosts(s subject) {
	inTown, inCave := tick.Address{World: town}, tick.Address{World: cave}
	s.commit(send(post("1", inTown), post("2", inTown), post("3", inCave), post("4", listeners),
		post("5", tick.Address{Player: "ann", World: cave})))
	s.equal(must(s.Addressees(s.t.Context())), []tick.WorldID{cave, town})
	s.commit(store.Change{Taken: []string{"1", "3"}})
	s.equal(must(s.Addressees(s.t.Context())), []tick.WorldID{town})
}
