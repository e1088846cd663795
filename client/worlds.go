package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

const maxListing = 16 << 20 // bytes

// Listing describes an open world that has a label. See [sim.World.SetLabel].
type Listing struct {
	// Kind and Key are the parts of the world's [sim.WorldID].
	Kind string `json:"kind"`
	Key  string `json:"key"`
	// Invitation is the code with which to join the world, if it has one.
	Invitation string `json:"invitation"`
	// Label is the game's description of the world.
	Label string `json:"label"`
	// Players counts the players, including those who are joining and those in their grace period
	// after a disconnection.
	Players int `json:"players"`
	// MaxPlayers is 0 if there is no limit.
	MaxPlayers int `json:"maxPlayers"`
}

// ListWorlds lists the open worlds of the game whose page is at address. It uses only the
// HTTPClient of the options.
func ListWorlds(ctx context.Context, address string, options Options) ([]Listing, error) {
	page, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	target := page.JoinPath("orrery/worlds").String()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	response, err := cmp.Or(options.HTTPClient, http.DefaultClient).Do(request)
	if err != nil {
		return nil, fmt.Errorf("listing worlds: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("listing the worlds of %s: the server answered %s",
			page.Redacted(), response.Status)
	}
	var worlds []Listing
	body := &io.LimitedReader{R: response.Body, N: maxListing}
	if err := json.NewDecoder(body).Decode(&worlds); err != nil {
		if body.N == 0 {
			err = fmt.Errorf("the answer is longer than the limit of %d MiB", maxListing>>20)
		}
		return nil, fmt.Errorf("listing the worlds of %s: %w", page.Redacted(), err)
	}
	return worlds, nil
}
