package repository

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

// A post is parked in the transaction that fails to deliver it, so it cannot be refused then.
// Instead, the parked posts are trimmed once they are over their limit.
const (
	// MaxParked is the number of parked posts above which some are dropped.
	MaxParked = 100_000
	// parkedAfterTrim leaves some room, since each trim reads all the parked posts.
	parkedAfterTrim = 90_000
)

// TrimParked drops parked posts if there are too many. It calls report for each before it deletes
// any, and returns how many it has deleted.
//
// It drops from the type of event that has the most, and there the newest of the senders who have
// the most. So a flood from one bug or one player does not push out anybody else's post.
func (r *Repository) TrimParked(ctx context.Context, report func(tick.Post)) (dropped int, err error) {
	count, err := r.store.CountPosts(ctx, tick.Parked)
	if err != nil || count <= MaxParked {
		return 0, err
	}
	excess, err := r.chooseExcess(ctx)
	if err != nil {
		return 0, err
	}
	var ids []string
	err = r.eachPost(ctx, tick.Parked, func(post Post) error {
		if excess[post.Seq] {
			report(post.Post)
			ids = append(ids, post.ID)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	// Small transactions do not hold up the worlds' saves.
	for page := range slices.Chunk(ids, postPageSize) {
		if err := r.DeletePosts(ctx, page); err != nil {
			return dropped, err
		}
		dropped += len(page)
	}
	return dropped, nil
}

// rankedPost is a parked post's Seq, and how many earlier ones have the same type and sender.
type rankedPost struct {
	seq  int64
	rank int
}

// chooseExcess returns the Seq of each parked post that is to be dropped.
func (r *Repository) chooseExcess(ctx context.Context) (map[int64]bool, error) {
	byEvent, err := r.rankParked(ctx)
	if err != nil {
		return nil, err
	}
	var lists [][]rankedPost
	left := 0
	for _, event := range slices.Sorted(maps.Keys(byEvent)) {
		posts := byEvent[event]
		slices.SortStableFunc(posts, func(a, b rankedPost) int { return cmp.Compare(a.rank, b.rank) })
		lists = append(lists, posts)
		left += len(posts)
	}
	excess := map[int64]bool{}
	for ; left > parkedAfterTrim; left-- {
		longest := 0
		for i := range lists {
			if len(lists[i]) > len(lists[longest]) {
				longest = i
			}
		}
		last := len(lists[longest]) - 1
		excess[lists[longest][last].seq] = true
		lists[longest] = lists[longest][:last]
	}
	return excess, nil
}

// rankParked lists the parked posts by the name of their event, which is "" if it is retired.
func (r *Repository) rankParked(ctx context.Context) (map[string][]rankedPost, error) {
	type group struct {
		event  string
		sender tick.Address
	}
	sizes := map[group]int{}
	byEvent := map[string][]rankedPost{}
	err := r.eachPost(ctx, tick.Parked, func(post Post) error {
		of := group{sender: tick.Address{Player: post.Sender, World: post.From}.Canonical()}
		if post.Event != nil {
			of.event = r.rules.TypeOf(rules.Event, post.Event).Name
		}
		byEvent[of.event] = append(byEvent[of.event], rankedPost{post.Seq, sizes[of]})
		sizes[of]++
		return nil
	})
	return byEvent, err
}
