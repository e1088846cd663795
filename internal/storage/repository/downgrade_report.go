package repository

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// DowngradeReport says what a downgrade changes.
type DowngradeReport struct {
	// Needed is set if there is anything to rewrite. That can be so even if nothing is lost.
	Needed bool
	// NeedsImport is set if some worlds were saved with other sectors than this build's. A downgrade
	// leaves that to an export and an import.
	NeedsImport bool
	// Journals counts the worlds that have a journal. A downgrade that is needed deletes those.
	Journals int

	tallies map[string]*tally // The key is a sentence that describes a change.
	// The downgrade is reading the visit'th world, character or post, and sort says which it is.
	sort  sortOfData
	visit int64
}

// sortOfData is one of the three things in which a change is counted.
type sortOfData int

const (
	inWorlds sortOfData = iota
	inCharacters
	inPosts
)

var sortNames = [...]string{inWorlds: "world", inCharacters: "character", inPosts: "post"}

// tally counts the worlds, characters and posts in which one change is made.
type tally struct {
	counts    [len(sortNames)]int64
	lastVisit int64
}

// begin says that the changes which follow are in another world, character or post.
func (r *DowngradeReport) begin(sort sortOfData) {
	r.sort = sort
	r.visit++
}

func (r *DowngradeReport) note(change string) {
	r.Needed = true
	if r.tallies == nil {
		r.tallies = map[string]*tally{}
	}
	t := r.tallies[change]
	if t == nil {
		t = &tally{}
		r.tallies[change] = t
	}
	if t.lastVisit != r.visit {
		t.lastVisit = r.visit
		t.counts[r.sort]++
	}
}

// Lines returns a line for each change, as in `the component "mana" is dropped: 1 world, 2 characters`.
func (r *DowngradeReport) Lines() (lines []string) {
	for _, change := range slices.Sorted(maps.Keys(r.tallies)) {
		var counts []string
		for sort, count := range r.tallies[change].counts {
			if count == 1 {
				counts = append(counts, "1 "+sortNames[sort])
			} else if count > 1 {
				counts = append(counts, fmt.Sprintf("%d %ss", count, sortNames[sort]))
			}
		}
		lines = append(lines, change+": "+strings.Join(counts, ", "))
	}
	return lines
}
