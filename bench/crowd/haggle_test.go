package main

import (
	"context"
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
		view := conn.View()
		// The player may have travelled on since the answer, and have no view yet.
		if trader, shown := client.Get[Trader](view, view.Self()); shown && (trader.Haggles < h.least || trader.Haggles > h.most) {
			t.Errorf("%s has %d haggles, want from %d to %d", conn.Player(), trader.Haggles, h.least, h.most)
		}
	}
	return err
}
