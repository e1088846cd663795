package client_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
)

func TestEachConnectionGetsAFreshToken(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		shown, asked := make(chan string, 8), 0
		s.stop()
		s.options.Accounts.Authenticate = func(_ context.Context, token string) (string, error) {
			shown <- token
			return "ann", nil
		}
		s.start(counter())
		ann := s.join(client.Options{FreshToken: func(context.Context) (string, error) {
			asked++
			switch asked {
			case 2:
				return "", errors.New("the issuer is down")
			case 3:
				return "", nil
			}
			return fmt.Sprint("token", asked), nil
		}})
		s.last().cut()
		pass(time.Second)
		ann.wantStates(client.Reconnecting, client.Connected)
		if !t.Failed() {
			wantEqual(t, "tokens", <-shown+" "+<-shown, "token1 token4")
		}
	})
}

func TestLinkedGuestKeepsTheirCharacterAndComesBack(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		guest := s.join(client.Options{})
		wantAnswer(t, guest.begin(Add{5}), "")
		guest.Close()
		ann := s.join(client.Options{Token: "secret", GuestToken: guest.Token()})
		self := ann.View().Self()
		s.last().cut()
		pass(time.Second)
		ann.wantStates(client.Reconnecting, client.Connected)
		wantEqual(t, "sum", ann.tally().Sum, 5)
		wantEqual(t, "entity", ann.View().Self(), self)
	})
}

func TestSpectatorWatchesAFullWorld(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		ann, fan := s.join(client.Options{}), s.join(client.Options{Spectator: true})
		wantAnswer(t, ann.begin(Add{2}), "")
		s.last().cut()
		pass(time.Second)
		fan.wantStates(client.Reconnecting, client.Connected)
		seen, _ := client.Get[Tally](fan.View(), ann.View().Self())
		wantEqual(t, "sum", seen.Sum, 2)
	})
}

func TestOpenWorldsAreListed(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		wantAnswer(t, s.join(client.Options{}).begin(Order{"label"}), "")
		pass(2 * time.Second)
		got, err := client.ListWorlds(t.Context(), address, client.Options{HTTPClient: s.http})
		if want := []client.Listing{{Kind: "room", Key: "0", Label: "come in", Players: 1, MaxPlayers: 1}}; !slices.Equal(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
		if _, err := client.ListWorlds(t.Context(), address+"/elsewhere", client.Options{HTTPClient: s.http}); err == nil {
			t.Error("a page that is no game's has worlds")
		}
	})
}

func TestClientThatDoesNotDecodeCountsUpdatesAndStaysConnectedWithoutReadingThem(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		var updates atomic.Int32
		c, err := client.Connect(t.Context(), counter(), address, client.Options{HTTPClient: s.http, NoDecode: true, OnUpdate: func() { updates.Add(1) }})
		must(t, err)
		defer c.Close()
		first := c.View().Tick()
		pass(30 * time.Second)
		wantEqual(t, "updates, to the nearest ten", (updates.Load()+5)/10, 90)
		wantEqual(t, "the tick in view", c.View().Tick(), first)
		wantEqual(t, "the state", c.State(), client.Connected)
		wantEqual(t, "a command is refused", c.Command(t.Context(), Order{}) != nil, true)
	})
}

func TestClientThatDoesNotDecodeComesBackThoughItHasSkippedMessages(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		bot := s.join(client.Options{NoDecode: true})
		for range 3 {
			pass(time.Second)
			s.last().cut()
		}
		pass(time.Second)
		bot.wantStates(slices.Repeat([]client.State{client.Reconnecting, client.Connected}, 3)...)
	})
}
