package memory

import (
	"context"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/storage/store"
)

// Scan lists all its calls of the visitor before it makes any, so that the visitor runs without the
// lock and may use the store.
func (m *memoryStore) Scan(ctx context.Context, visit store.Visitor) error {
	var calls []func() error
	var total int
	if err := m.read(ctx, func() { calls, total = m.planScan(visit) }); err != nil {
		return err
	}
	if visit.Total != nil {
		visit.Total(int64(total))
	}
	for _, call := range calls {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := call(); err != nil {
			return err
		}
	}
	return nil
}

// planScan returns the calls that a scan makes, and the count for Visitor.Total.
func (c *contents) planScan(visit store.Visitor) (calls []func() error, total int) {
	if len(c.key) > 0 {
		calls = appendCalls(calls, visit.Key, c.key)
	}
	calls = appendCalls(calls, visit.Shape, c.sortedShapes()...)
	for _, name := range c.worldNames() {
		rows := c.rowsOf(name, slices.Collect(maps.Keys(c.rows[name])))
		total += 1 + len(rows)
		calls = appendCalls(calls, visit.World, c.worlds[name])
		if visit.Row != nil {
			calls = appendCalls(calls, func(row store.Row) error { return visit.Row(name, row) }, rows...)
		}
	}
	for _, player := range slices.Sorted(maps.Keys(c.characters)) {
		calls = appendCalls(calls, visit.Character, c.characters[player].joined())
	}
	for _, account := range slices.Sorted(maps.Keys(c.links.players)) {
		link := store.AccountLink{Account: account, Player: c.links.players[account]}
		calls = appendCalls(calls, visit.Link, link)
	}
	for _, player := range slices.Sorted(maps.Keys(c.bans)) {
		calls = appendCalls(calls, visit.Ban, c.bans[player])
	}
	calls = appendCalls(calls, visit.Post, c.postsWhere(func(store.Post) bool { return true })...)
	total += len(c.characters) + len(c.links.players) + len(c.bans) + len(c.posts)
	return calls, total
}

// appendCalls adds a call of visit for each value, unless visit is nil.
func appendCalls[T any](calls []func() error, visit func(T) error, values ...T) []func() error {
	if visit != nil {
		for _, value := range values {
			calls = append(calls, func() error { return visit(value) })
		}
	}
	return calls
}
