package frame

import "github.com/orrery/orrery/internal/engine/ecs"

// paged holds the same number of values for each slot.
type paged[T any] struct {
	each  int
	pages [][]T
}

// reserve makes room for a slot's values.
func (p *paged[T]) reserve(slot ecs.Slot) {
	page := int(slot / ecs.PageSize)
	slots := int(slot%ecs.PageSize + 1)
	if p.each == 0 || page < len(p.pages) && len(p.pages[page]) >= slots*p.each {
		return
	}
	size := ecs.PageSize * p.each
	if page == 0 { // A small world pays only for the slots that it uses.
		size = min(size, (slots+slots/2)*p.each)
	}
	p.pages = ecs.Grown(p.pages, page)
	p.pages[page] = append(make([]T, 0, size), p.pages[page]...)[:size]
}

// of returns the values of a slot that has been reserved.
func (p *paged[T]) of(slot ecs.Slot) []T {
	if p.each == 0 {
		return nil
	}
	return p.pages[slot/ecs.PageSize][int(slot%ecs.PageSize)*p.each:][:p.each]
}

// firstSlots returns the values of the first page's slots, up to some number of them.
func (p *paged[T]) firstSlots(count int) []T {
	if len(p.pages) == 0 {
		return nil
	}
	return p.pages[0][:min(len(p.pages[0]), count*p.each)]
}
