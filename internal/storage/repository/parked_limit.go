package repository

import (
	"cmp"
	"context"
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

// TrimParked drops parked posts if there are too many. It calls report for each just before it
// deletes it, so that a crash loses none unreported. It returns how many it has deleted.
//
// It drops the newest posts of the largest group with one type and one sender, so a player's flood
// costs that player first. A post that this build cannot read could not be reported, so it is
// neither counted nor dropped.
func (r *Repository) TrimParked(ctx context.Context, report func(tick.Post)) (dropped int, err error) {
	count, err := r.store.CountPosts(ctx, tick.Parked)
	if err != nil || count <= MaxParked {
		return 0, err
	}
	excess, err := r.chooseExcess(ctx)
	if err != nil {
		return 0, err
	}
	// Each page is read afresh and deleted at once. That leaves out what an operator or another node
	// has taken meanwhile, and small transactions do not hold up the worlds' saves.
	for len(excess) > 0 {
		page, err := r.PostsTo(ctx, tick.Parked, excess[0]-1)
		if err != nil || len(page) == 0 {
			return dropped, err
		}
		var ids []string
		for _, post := range page {
			if _, chosen := slices.BinarySearch(excess, post.Seq); chosen && post.Err == nil {
				report(post.Post)
				ids = append(ids, post.ID)
			}
		}
		if err := r.DeletePosts(ctx, ids); err != nil {
			return dropped, err
		}
		dropped += len(ids)
		next, _ := slices.BinarySearch(excess, page[len(page)-1].Seq+1)
		excess = excess[next:]
	}
	return dropped, nil
}

// rankedPost is a parked post's Seq, and how many earlier ones have the same type and sender.
type rankedPost struct {
	seq  int64
	rank int
}

// chooseExcess returns the Seq of each parked post that is to be dropped, in order.
func (r *Repository) chooseExcess(ctx context.Context) ([]int64, error) {
	posts, err := r.rankParked(ctx)
	if err != nil || len(posts) <= MaxParked {
		return nil, err
	}
	slices.SortStableFunc(posts, func(a, b rankedPost) int { return cmp.Compare(a.rank, b.rank) })
	var excess []int64
	for _, post := range posts[parkedAfterTrim:] {
		excess = append(excess, post.seq)
	}
	slices.Sort(excess)
	return excess, nil
}

// rankParked lists the parked posts that can be read, oldest first.
func (r *Repository) rankParked(ctx context.Context) (posts []rankedPost, err error) {
	type group struct {
		event  string // This is "" if the type is retired.
		sender tick.Address
	}
	sizes := map[group]int{}
	err = r.eachPost(ctx, tick.Parked, func(post Post) error {
		if post.Err != nil {
			return nil
		}
		of := group{sender: tick.Address{Player: post.Sender, World: post.From}.Canonical()}
		if post.Event != nil {
			of.event = r.rules.TypeOf(rules.Event, post.Event).Name
		}
		posts = append(posts, rankedPost{post.Seq, sizes[of]})
		sizes[of]++
		return nil
	})
	return posts, err
}
