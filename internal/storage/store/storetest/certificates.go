package storetest

import "github.com/orrery/orrery/internal/storage/store"

var certificateTests = []func(subject){certificateIsReplacedOnlyByWhoeverHasSeenIt}

func certificateIsReplacedOnlyByWhoeverHasSeenIt(s subject) {
	ctx := s.t.Context()
	swap := func(name, old, next string) error {
		return s.SwapCertificate(ctx, name, []byte(old), []byte(next))
	}
	s.equal(must(s.Certificate(ctx, "a")), []byte(nil))
	s.ok(swap("a", "", "first"))
	s.ok(swap("b", "", "other"))
	s.fails(swap("a", "", "rival"), store.ErrConflict)
	s.ok(swap("a", "first", "second"))
	s.ok(swap("a", "first", "second"))
	s.fails(swap("a", "first", "rival"), store.ErrConflict)

	s.equal(s.contents(), []any(nil))
	s.ok(s.Replace(ctx, false, func(store.Visitor) error { return nil }))
	s.equal(must(s.Certificate(ctx, "a")), []byte("second"))
	s.equal(must(s.Certificate(ctx, "b")), []byte("other"))
}
