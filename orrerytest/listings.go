package orrerytest

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/sim"
)

// Listing is an open world that has a label. See [sim.World.SetLabel].
type Listing struct {
	World sim.WorldID
	// Label is the game's description of it, and Invitation the code that leads to it, if it takes one.
	Label, Invitation string
	// Players counts those on their way in and those in their grace.
	Players int
}

// Listings returns the worlds that clients would find listed, in order of id.
func (g *Game) Listings() (listings []Listing) {
	for _, l := range g.directory.Listings() {
		listings = append(listings, Listing{sim.WorldID{Kind: l.Kind, Key: l.Key}, l.Label, l.Invitation, l.Players})
	}
	slices.SortFunc(listings, func(a, b Listing) int { return cmp.Compare(a.World.String(), b.World.String()) })
	return listings
}
