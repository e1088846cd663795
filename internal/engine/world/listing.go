package world

import "github.com/orrery/orrery/internal/engine/ecs"

// listing is the resource that says how a world is listed.
type listing struct{ Label string }

// SetLabel lists the world, or unlists it if label is empty.
func (w *World) SetLabel(label string) {
	const most = 200
	if len(label) > most {
		w.Mistake("a world's label has %d bytes, and the most is %d", len(label), most)
		return
	}
	(*listing)(w.columns[listingColumn].Put(ecs.ResourceSlot)).Label = label
}

func (w *World) publishLabel() {
	if !w.label.Unchanged() && !w.label.Settle().Empty() {
		w.out.Label = new((*listing)(w.columns[listingColumn].At(ecs.ResourceSlot)).Label)
	}
}
