package main

import (
	"context"
	"strings"
	"testing"

	"github.com/orrery/orrery/client"
)

// haggler holds what a player is shown against the answers to their plain commands. One goroutine uses it.
type haggler struct {
	least, most int32 // the haggles that the player must have, and may have
}

// haggle returns the command's error.
func (h *haggler) haggle(ctx context.Context, t *testing.T, conn *client.Client) error {
	err := conn.Command(ctx, Haggle{})
	switch code := codeOf(err); {
	case code == "lost" || code == "rolledBack":
		h.most++
	case err == nil:
		h.least++
		h.most++
		view, err := conn.Next(ctx) // An answer can outlast its server, and so come without its frame.
		if err != nil {
			return err
		}
		trader, _ := client.Get[Trader](view, view.Self())
		if trader.Haggles < h.least || trader.Haggles > h.most {
			t.Errorf("%s has %d haggles, want from %d to %d", conn.Player(), trader.Haggles, h.least, h.most)
		}
		h.least, h.most = trader.Haggles, trader.Haggles
	}
	return err
}

// countRecoveries counts the lines of a log which say that a journal had commands that the saves lacked.
func countRecoveries(log string) (count int) {
	for line := range strings.Lines(log) {
		if strings.Contains(line, "recovered from its journal") && !strings.Contains(line, " commands=0 ") {
			count++
		}
	}
	return count
}
