package compat_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

const adminToken = "the-harbour-masters-token"

// server is the frozen game on this engine, on loopback.
type server struct {
	*orrery.Server
	t   *testing.T
	ctx context.Context
	url string
}

func serve(t *testing.T, options orrery.Options) *server {
	t.Helper()
	options.Route, options.Accounts.Authenticate, options.Admin.Token = rules.Route, rules.Authenticate, adminToken
	options.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	game, err := orrery.NewServer(upgraded(rules.Game), options)
	must(t, err)
	web := httptest.NewServer(game)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(func() {
		if err := game.Shutdown(ctx); err != nil {
			t.Error(err)
		}
		web.Close()
		cancel()
	})
	return &server{game, t, ctx, web.URL}
}

// upgraded takes the changelog's upgrade steps that the frozen game needs.
func upgraded(game sim.Game) sim.Game {
	game.Worlds = slices.Clone(game.Worlds)
	for i := range game.Worlds {
		game.Worlds[i].PublicInvitations = true
	}
	return game
}

// sailor is a player of the frozen game.
type sailor struct {
	*client.Client
	server *server
}

func (s *server) connect(url, kind string, options client.Options) (sailor, error) {
	options.Transport = client.WebSocket
	if options.Params == nil {
		options.Params = map[string]string{"kind": kind}
	}
	c, err := client.Connect(s.ctx, rules.Game, url, options)
	if err == nil {
		s.t.Cleanup(c.Close)
	}
	return sailor{c, s}, err
}

func (s *server) join(kind, token string) sailor {
	s.t.Helper()
	p, err := s.connect(s.url, kind, client.Options{Token: token})
	must(s.t, err)
	return p
}

// operate makes one of the console's calls.
func (s *server) operate(call, body string) {
	s.t.Helper()
	if answer := s.send(http.MethodPost, calls+call, adminToken, body); answer.Code != http.StatusOK {
		s.t.Fatalf("%s: %d %s", call, answer.Code, answer.Body)
	}
}

func (p sailor) order(verb rules.Verb, text string) {
	p.server.t.Helper()
	must(p.server.t, p.Command(p.server.ctx, rules.Order{Verb: verb, Text: text}))
}

// sail gives an order that leads to another world. Its answer may be that the player has left.
func (p sailor) sail(verb rules.Verb, text, to string) {
	p.server.t.Helper()
	err := p.Command(p.server.ctx, rules.Order{Verb: verb, Text: text})
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Code != "left" {
		must(p.server.t, err)
	}
	p.arrive(to)
}

// arrive waits until the player is in a world whose name starts as given.
func (p sailor) arrive(at string) {
	p.server.t.Helper()
	for !strings.HasPrefix(p.View().World().String(), at) {
		if _, err := p.Next(p.server.ctx); err != nil {
			p.server.t.Fatalf("%s is in %v, and not in %s: %v", p.Player(), p.View().World(), at, err)
		}
	}
}

// await waits until what look finds in the player's view prints as want does.
func (p sailor) await(what string, want any, look func(*client.View) any) {
	p.server.t.Helper()
	for fmt.Sprint(look(p.View())) != fmt.Sprint(want) {
		// A paused world sends a view only when it is asked something.
		if err := p.Command(p.server.ctx, rules.Order{Verb: rules.Wait}); err != nil {
			p.server.t.Fatalf("%s: got %v, want %v: %v", what, look(p.View()), want, err)
		}
	}
}

// same compares values as they print, which looks inside lists and optionals.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if got, want := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.2000s", part, text)
		}
	}
}
