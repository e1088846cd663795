package world

import "github.com/orrery/orrery/internal/engine/ecs"

const maxLabelBytes = 200

// listing is the built-in resource that holds the label under which clients can find the world.
type listing struct{ Label string }

// SetLabel lists the world, or unlists it if label is empty.
func (w *World) SetLabel(label string) {
	if len(label) > maxLabelBytes {
		w.Mistake("a world's label has %d bytes, and the most is %d", len(label), maxLabelBytes)
		return
	}
	(*listing)(w.columns[listingColumn].Put(ecs.ResourceSlot)).Label = label
}

// publishLabel tells the server of a label that has changed.
func (w *World) publishLabel() {
	if w.changes.label.Unchanged() {
		return
	}
	changed := w.changes.label.Settle()
	if !changed.Empty() {
		w.out.Label = new((*listing)(w.columns[listingColumn].At(ecs.ResourceSlot)).Label)
	}
}
