package ecs

import "reflect"

// concealed keeps a doomed entity's component while Conceal hides it.
type concealed struct {
	column *Column
	slot   Slot
	value  any // A pointer to a copy.
}

// Conceal makes the entities that have been doomed so far read as if they had been swept, until
// Reveal.
func (t *Table) Conceal() {
	if !t.doomedSinceConceal {
		return
	}
	t.doomedSinceConceal = false
	for _, c := range t.columns {
		for slot := range c.doomed.All() {
			t.concealed = append(t.concealed, concealed{c, slot, c.Copy(slot)})
			c.zero(slot)
		}
		c.doomed.Clear()
	}
}

// Reveal makes the last values of all doomed entities readable again.
func (t *Table) Reveal() {
	for _, hidden := range t.concealed {
		hidden.column.value(hidden.slot).Set(reflect.ValueOf(hidden.value).Elem())
		hidden.column.doomed.Add(hidden.slot)
	}
	t.concealed = nil
}
