package integration_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store"
)

func (d *disk) Banned(ctx context.Context, player string) (ban store.Ban, err error) {
	err = d.through(ctx, "Banned", store.Change{}, func() error { ban, err = d.Store.Banned(ctx, player); return err })
	return ban, err
}

func (s *stage) comeBack(c *client.Client) error {
	_, err := s.connectWith(s.rules, client.Options{Token: c.Token(), Params: map[string]string{"name": "again"}})
	return err
}

func about(c *client.Client, more string) string {
	return fmt.Sprintf(`{"player":%q%s}`, c.Player(), more)
}

func TestKickedPlayerIsToldWhyLeavesAndMayComeBack(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", "0"), s.join("bob", "0")
		wantText(t, s.operate("players", `{"world":"yard/0"}`), string(ann.Player()), string(bob.Player()), `"matched":2`)
		s.operate("kick", about(ann, `,"reason":"<b>rude</b>"`))
		wantError(t, ending(t, ann), client.Error{Code: "kicked", Reason: "<b>rude</b>"})
		s.diary.await(t, "leave ann kicked")
		must(t, s.comeBack(ann))
		must(t, bob.Err())
	})
}

func TestBanKeepsAPlayerOutUntilItIsLiftedOrRunsOut(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann, bob := s.join("ann", "0"), s.join("bob", "0")
		s.operate("ban", about(ann, `,"reason":"cheats"`))
		s.operate("ban", about(bob, `,"seconds":60`))
		wantError(t, ending(t, ann), client.Error{Code: "kicked", Reason: "banned: cheats"})
		time.Sleep(59 * time.Second)
		wantError(t, s.comeBack(bob), client.Error{Code: "denied", Reason: "banned until 2000-01-01 00:01 UTC"})
		time.Sleep(2 * time.Second)
		must(t, s.comeBack(bob))
		wantError(t, s.comeBack(ann), client.Error{Code: "denied", Reason: "banned: cheats"})
		wantText(t, s.operate("bans", ""), string(ann.Player()), `"matched":1`)
		s.operate("unban", about(ann, ""))
		must(t, s.comeBack(ann))
	})
}

func TestBanCatchesALoginThatHasAlreadyLookedForIt(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "0")
		ann.Close()
		banned, outcome := make(chan struct{}), make(chan error, 1)
		s.disk.set("Banned", func(_ context.Context, _ store.Change, call func() error) error {
			defer func() { <-banned }()
			return call()
		})
		go func() {
			again, err := s.connectWith(s.rules, client.Options{Token: ann.Token()})
			if err == nil {
				time.Sleep(time.Second)
				err = again.Err()
			}
			outcome <- err
		}()
		time.Sleep(time.Second)
		wantText(t, s.operate("ban", about(ann, "")), `"kicked":false`)
		close(banned)
		wantError(t, <-outcome, client.Error{Code: "kicked", Reason: "banned"})
	})
}

func TestLoginWhoseBanCannotBeReadIsAskedToTryAgain(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		ann := s.join("ann", "0")
		s.disk.fail("Banned")
		wantError(t, s.comeBack(ann), client.Error{Code: "busy", Reason: "could not be checked", Retry: true})
		s.log.await(t, "a login could not be checked", errDisk.Error())
	})
}

func TestAnnouncementReachesOneWorldOrAllEvenIfPaused(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		heard := map[string]*journal{"1": newJournal(), "2": newJournal()}
		for key, diary := range heard {
			_, err := s.connectWith(s.rules, client.Options{Params: map[string]string{"key": key}, OnAnnouncement: func(text string) { diary.note(text) }})
			must(t, err)
		}
		s.steer("yard/2", "pause")
		wantText(t, s.operate("announce", `{"text":"<i>one</i>","world":"yard/1"}`), `"clients":1`)
		wantText(t, s.operate("announce", `{"text":"all ✓"}`), `"clients":2`)
		synctest.Wait()
		wantEqual(t, "what was heard", heard["1"].String()+"|"+heard["2"].String(), "<i>one</i>\nall ✓\n|all ✓\n")
	})
}
