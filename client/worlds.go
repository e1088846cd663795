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

// Listing is an open world that has a label. See [sim.World.SetLabel].
type Listing struct {
	// Kind and Key are its [sim.WorldID].
	Kind string `json:"kind"`
	Key  string `json:"key"`
	// Invitation is the code that leads to the world, if it takes one.
	Invitation string `json:"invitation"`
	// Label is the game's description of the world.
	Label string `json:"label"`
	// Players counts those on their way in and those in their grace.
	Players int `json:"players"`
	// MaxPlayers is 0 if there is no limit.
	MaxPlayers int `json:"maxPlayers"`
}

// ListWorlds lists the open worlds of the game whose page is at address. Of the options, only HTTPClient matters.
func ListWorlds(ctx context.Context, address string, options Options) ([]Listing, error) {
	page, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page.JoinPath("orrery/worlds").String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := cmp.Or(options.HTTPClient, http.DefaultClient).Do(request)
	if err != nil {
		return nil, fmt.Errorf("listing worlds: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("listing the worlds of %s: the server answered %s", page.Redacted(), response.Status)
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
