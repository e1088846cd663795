package ecs

import (
	"reflect"
	"unsafe"
)

// ColumnCopy is a column as it was at one moment. Any goroutine may read it.
type ColumnCopy struct {
	typ   reflect.Type
	pages []pageCopy
}

type pageCopy struct {
	present uint64 // The slots that have the component.
	values  unsafe.Pointer
}

// CopyAll copies a column a page at a time, into one allocation.
func (c *Column) CopyAll() ColumnCopy {
	pages := make([]pageCopy, len(c.pages))
	used := 0
	for page := range pages {
		pages[page].present = c.present.Word(page)
		if pages[page].present != 0 {
			used++
		}
	}
	pageType := reflect.ArrayOf(PageSize, c.typ)
	copies := reflect.MakeSlice(reflect.SliceOf(pageType), used, used)
	for page := range pages {
		if pages[page].present == 0 {
			continue
		}
		used--
		to := copies.Index(used)
		to.Set(reflect.NewAt(pageType, c.pages[page].values).Elem())
		pages[page].values = to.Addr().UnsafePointer()
	}
	return ColumnCopy{typ: c.typ, pages: pages}
}

// At returns a pointer to a slot's value, or nil if the slot lacks the component.
func (c *ColumnCopy) At(slot Slot) any {
	if slot.page() >= len(c.pages) || c.pages[slot.page()].present&slot.bit() == 0 {
		return nil
	}
	value := unsafe.Add(c.pages[slot.page()].values, uintptr(slot%PageSize)*c.typ.Size())
	return reflect.NewAt(c.typ, value).Interface()
}
