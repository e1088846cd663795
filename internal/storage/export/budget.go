package export

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/schema"
)

// ErrTooLarge means that an import would hold more than it may.
var ErrTooLarge = errors.New("the import needs more memory than it may have")

// What things are taken to cost in bytes, beside their text. Each allows for a list or a map that has just grown.
const (
	entityCost = 128
	timerCost  = 48
	sectorCost = 16
	recordCost = 256 // of a link, a ban or a post
	ownerCost  = 512
	valueCost  = 160 // of a key or an item, while its line is read
)

// budget is the memory that an import has left. It is worked out and not measured, so a file always fares the same.
type budget struct {
	most, held int64
	perValue   int64
}

func newBudget(most int64, catalogue *schema.Catalogue) budget {
	var largest int64
	for _, named := range catalogue.Types {
		largest = max(largest, largestItem(named.Type))
	}
	for _, migration := range catalogue.Migrations {
		largest = max(largest, largestItem(migration.Old))
	}
	return budget{most: most, perValue: valueCost + largest}
}

// largestItem is the most bytes that a {} in a list can stand for.
func largestItem(t *schema.Type) (size int64) {
	if t.Kind == schema.List {
		size = int64(t.Elem.Go.Size())
	}
	if t.Elem != nil {
		size = max(size, largestItem(t.Elem))
	}
	for _, field := range t.Fields {
		size = max(size, largestItem(field.Type))
	}
	return size
}

// hold counts what is kept to the end.
func (b *budget) hold(size int) error {
	b.held += int64(size)
	return b.check(0)
}

// admit sees that there is room to read a line, which may take far more than its text.
func (b *budget) admit(line []byte) error {
	return b.check(int64(bytes.Count(line, []byte(","))+bytes.Count(line, []byte("["))) * b.perValue)
}

func (b *budget) check(more int64) error {
	if b.held+more > b.most {
		return fmt.Errorf("%w, which is %d MiB", ErrTooLarge, b.most>>20)
	}
	return nil
}
