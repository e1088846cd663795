package integration_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/tooling/load"
)

// load runs four bots for five seconds.
func (s *stage) load(bot client.Bot) (load.Report, error) {
	s.start()
	return load.Run(s.t.Context(), load.Config{
		Game: s.rules, Bot: bot, URL: s.url, Options: client.Options{HTTPClient: s.http},
		Players: 4, For: 5 * time.Second, Progress: func(string) {},
	})
}

func TestLoadMeasuresAHealthyServer(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		report, err := s.load(nil)
		must(t, err)
		if report.UpdatesPerSecond < 29.8 || report.UpdatesPerSecond > 30.2 { // A tick falls on each edge of the five seconds.
			t.Errorf("got %v updates a second, want 30", report.UpdatesPerSecond)
		}
		report.UpdatesPerSecond = 0
		wantEqual(t, "the report", report, load.Report{Players: 4, Transports: load.Transports{WebSocket: 4}, GapP99Ms: 34, GapMaxMs: 33.33, Visible: 4, Worlds: 1})
	})
}

func TestLoadShowsAStallAndABotThatGivesUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		var bots atomic.Int32
		report, err := s.load(func(ctx context.Context, c *client.Client) error {
			if bots.Add(1) > 1 {
				return nil
			}
			time.Sleep(time.Second)
			return errors.Join(c.Command(ctx, Order{Verb: "nap", N: 500}), errors.New("bored"))
		})
		wantText(t, fmt.Sprint(err), "a bot gave up: bored")
		wantEqual(t, "players and errors", [2]int{report.Players, report.Errors}, [2]int{3, 1})
		wantEqual(t, "the longest gap", report.GapMaxMs, 533.33)
		wantEqual(t, "the usual gap", report.GapP99Ms, 34)
	})
}
