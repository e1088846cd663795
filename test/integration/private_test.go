package integration_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
)

var noSuchWorld = client.Error{Code: "denied", Reason: "no such world"}

func invitation(p player) string { return strings.TrimPrefix(p.View().World().Key, "invite:") }

func TestLastSeatWantedByManyAtOnceGoesToOne(t *testing.T) {
	for _, first := range []string{"booth/a", "private/booth"} {
		inTown(t, func(t *testing.T, w *town) {
			host, world := w.enter(first), first
			if first == "private/booth" {
				world = "invited/" + strings.ToLower(invitation(host))
			}
			var results []chan error
			for range 6 {
				results = append(results, inBackground(func() error { _, err := w.tryLogin("", world); return err }))
			}
			seated := 0
			for _, result := range results {
				if err := <-result; err == nil {
					seated++
				} else {
					wantError(t, err, client.Error{Code: "full", Retry: true})
				}
			}
			pass(time.Second)
			wantEqual(t, "logins that got a seat", seated, 1)
			wantEqual(t, "players", guestsIn(host.Client), 2)
		})
	}
}

func TestNobodyEntersAPrivateWorldOrAMatchByGuessing(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		host := w.enter("private/booth")
		ann, _ := w.duel()
		code, starts := invitation(host), w.diary.count("start")
		for _, guess := range []string{
			"invited/", "invited/" + code[1:], "invited/" + code + "A", "booth/invite:AAAAAAAAAAAA",
			"yard/match:", "yard/match:AAAAAAAAAAAA", ann.where(), "invited/" + ann.View().World().Key,
		} {
			_, err := w.tryLogin("", guess)
			wantError(t, err, noSuchWorld)
		}
		wantEqual(t, "worlds made for the guesses", w.diary.count("start"), starts)
		wantEqual(t, "codes in the log", w.log.count(code), 0)
		w.do(host.Client, Order{Verb: "close"})
		_, err := w.tryLogin("", "invited/"+code)
		wantError(t, err, noSuchWorld)
	})
}

func TestListHasTheLabelledWorldsWithTheFullestThatHaveRoomFirst(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		list := func() string {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.url+"/orrery/worlds", nil)
			must(t, err)
			response, err := w.http.Do(request)
			must(t, err)
			defer func() { _ = response.Body.Close() }()
			var worlds []struct {
				Kind, Key, Invitation, Label string
				Players, MaxPlayers          int
			}
			must(t, json.NewDecoder(response.Body).Decode(&worlds))
			return fmt.Sprint(worlds)
		}
		w.enter("private/booth")
		wantEqual(t, "with no label", list(), "[]")
		w.enter("booth/a")
		w.enter("depot/c")
		host := w.enter("private/booth")
		for label, p := range map[string]player{"full": w.enter("booth/a"), "busy": w.enter("depot/c"), "open": host} {
			w.wish(p, Wish{Verb: "label", Text: label})
		}
		pass(time.Second)
		code := invitation(host)
		wantEqual(t, "the list", list(), "[{depot c  busy 2 0} {booth invite:"+code+" "+code+" open 1 2} {booth a  full 2 2}]")
		w.wish(host, Wish{Verb: "label"})
		pass(time.Second)
		wantEqual(t, "with a label taken off", list(), "[{depot c  busy 2 0} {booth a  full 2 2}]")
	})
}
