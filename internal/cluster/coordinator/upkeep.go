package coordinator

import (
	"errors"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// datePeriod is how often a node checks its date against the registry's.
	datePeriod = 5 * time.Second
	// postsPeriod is the least time between two looks for posts of which no word has come.
	postsPeriod = lease.BeatPeriod * 3 / 2
	// orphansAtOnce is how many orphaned worlds the leader places after one renewal.
	orphansAtOnce = 5000
)

// upkeep is the work that follows each renewal of a lease, and that may be slow.
type upkeep struct {
	*Coordinator
	epoch     *placement.Epoch
	dateRead  time.Time
	postsRead time.Time
	postsMark uint64 // It is for Registry.NewPosts.

	// These are the leader's.
	knownNodes []store.Node // The nodes as of the last time that this one led.
	// surveyed says that it has looked for worlds that should be running, since it began to lead and since a
	// node last left.
	surveyed bool
}

func (c *Coordinator) runUpkeep(e *placement.Epoch) {
	u := upkeep{Coordinator: c, epoch: e}
	for e.Renewed.Wait(e.Context) {
		err := errors.Join(u.checkDate(), u.learnShapes(), u.findPosts(), u.doLeaderTasks())
		e.Warn("the cluster's upkeep failed, and will be tried again", err)
	}
}

func (u *upkeep) checkDate() error {
	if time.Since(u.dateRead) < datePeriod {
		return nil
	}
	u.dateRead = time.Now()
	return u.calendar.Read(u.epoch.Context, u.config.Registry, u.core.Clock)
}

// learnShapes reads the types that a new node's build may have added to the store.
func (u *upkeep) learnShapes() error {
	if !u.sawNewNode.Swap(false) {
		return nil
	}
	err := u.core.Repository.Refresh(u.epoch.Context)
	u.schemaMismatches.Store(int32(u.core.Repository.SchemaMismatches()))
	if err != nil {
		u.sawNewNode.Store(true)
	}
	return err
}

// findPosts makes up for the word of a stored post that NATS has lost, or that its sender did not live to give.
func (u *upkeep) findPosts() error {
	if time.Since(u.postsRead) < postsPeriod {
		return nil
	}
	news, mark, err := u.config.Registry.NewPosts(u.epoch.Context, u.epoch.ID, u.postsMark)
	u.postsMark = mark
	u.postsRead = time.Now()
	for _, post := range news {
		if post.To == (tick.Address{}) {
			u.hooks.RewindOutbox(u.epoch.Context, post.Seq-1)
		} else {
			u.core.Router.NotifyHere(post.To)
		}
	}
	return err
}

// doLeaderTasks finds nodes for the worlds that should be running, and are not.
func (u *upkeep) doLeaderTasks() error {
	if !u.Leads() {
		u.surveyed = false
		return nil
	}
	if u.anyNodeLeft() { // It may have meant to try a world again.
		u.surveyed = false
	}
	ctx := u.epoch.Context
	orphans, err := u.config.Registry.Orphans(ctx, orphansAtOnce)
	u.placeAndOpen(orphans)
	if err != nil || u.surveyed {
		return err
	}

	u.hooks.RewindOutbox(ctx, 0)
	unfinished, err := u.core.Repository.Unfinished(ctx)
	if err != nil {
		return err
	}
	claimed, err := u.config.Registry.Claimed(ctx)
	if err != nil {
		return err
	}
	placed := map[tick.WorldID]bool{}
	for _, id := range slices.Concat(claimed, orphans) {
		placed[id] = true
	}
	u.placeAndOpen(slices.DeleteFunc(unfinished, func(id tick.WorldID) bool { return placed[id] }))
	u.surveyed = true
	return nil
}

// anyNodeLeft reports whether a node has left since the last call.
func (u *upkeep) anyNodeLeft() bool {
	before := u.knownNodes
	u.knownNodes = u.epoch.Roster.Nodes()
	return slices.ContainsFunc(before, func(old store.Node) bool {
		return !slices.ContainsFunc(u.knownNodes, func(now store.Node) bool { return now.ID == old.ID })
	})
}

func (u *upkeep) placeAndOpen(ids []tick.WorldID) {
	u.core.Directory.Do(func() {
		for _, id := range ids {
			u.epoch.ClaimWorld(id, true, func(node store.NodeID) { u.migrator.OpenOn(u.epoch, node, id) })
		}
	})
}
