package auth

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
)

func TestALinkedAccountPlaysAsTheGuestWhoMustNowLogIn(t *testing.T) {
	s := start(t, Config{Secret: secret})
	guest := s.admits("", "")
	expect(t, s.admits(tokenOf("ann"), guest.Token), Identity{Player: guest.Player, Account: "account:ann"})
	expect(t, s.admits(tokenOf("ann"), ""), Identity{Player: guest.Player, Account: "account:ann"})
	s.refuses(guest.Token, guestLinked, false)
}

func TestAnAccountWithACharacterLeavesTheGuestAlone(t *testing.T) {
	s := start(t, Config{Secret: secret})
	guest := s.admits("", "")
	must(t, s.store.Commit(t.Context(), store.Change{Characters: []store.Character{{Player: "account:ann", Version: 1}}}))
	expect(t, s.admits(tokenOf("ann"), guest.Token).Player, "account:ann")
	s.admits(guest.Token, "")
}

func TestNeitherAnAccountNorAGuestIsLinkedTwice(t *testing.T) {
	s := start(t, Config{Secret: secret})
	first, second := s.admits("", ""), s.admits("", "")
	s.admits(tokenOf("ann"), first.Token)
	expect(t, s.admits(tokenOf("ann"), second.Token).Player, first.Player)
	expect(t, s.admits(tokenOf("bob"), first.Token).Player, "account:bob")
	s.admits(second.Token, "")
}

func TestAnInvalidGuestTokenIsIgnored(t *testing.T) {
	s := start(t, Config{Secret: secret})
	foreign, err := guestTokens{KeyRing{NewKey()}, "chess"}.sign(newGuest())
	must(t, err)
	for _, token := range []string{"nonsense", foreign, tokenOf("bob")} {
		expect(t, s.admits(tokenOf("ann"), token).Player, "account:ann")
	}
}

func TestAGuestFromBeforeGuestsWereTurnedOffCanStillBeLinked(t *testing.T) {
	guest := start(t, Config{}).admits("", "")
	expect(t, start(t, Config{Secret: secret, NoGuests: true}).admits(tokenOf("ann"), guest.Token).Player, guest.Player)
}

// overtaken lets a rival in just before the first Link.
type overtaken struct {
	store.Store
	rival func()
}

func (o *overtaken) Link(ctx context.Context, account, player string) error {
	if rival := o.rival; rival != nil {
		o.rival = nil
		rival()
	}
	return o.Store.Link(ctx, account, player)
}

func TestTheLoserOfTwoRacingLinksFollowsTheWinner(t *testing.T) {
	racing := &overtaken{Store: memory.New()}
	s := start(t, Config{Secret: secret, Store: racing})
	winner, loser := s.admits("", ""), s.admits("", "")
	other := start(t, Config{Secret: secret, Store: racing})
	racing.rival = func() { other.admits(tokenOf("ann"), winner.Token) }
	expect(t, s.admits(tokenOf("ann"), loser.Token).Player, winner.Player)
	s.admits(loser.Token, "")
}

func TestALinkWaitsForTheAccountsFirstLoginToHaveItsSeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seated atomic.Bool
		s := start(t, Config{Secret: secret, Playing: func(string) bool { return seated.Load() }})
		guest, second := s.admits("", ""), make(chan Identity, 1)
		must(t, s.Admit(t.Context(), tokenOf("ann"), "", func(Identity) {
			go func() { second <- s.admits(tokenOf("ann"), guest.Token) }()
			synctest.Wait()
			seated.Store(true)
		}))
		expect(t, (<-second).Player, "account:ann")
	})
}
