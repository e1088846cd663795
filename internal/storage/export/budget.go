package export

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/schema"
)

// ErrTooLarge means that an import needs more memory than Options.Memory allows.
var ErrTooLarge = errors.New("the import needs more memory than it may have")

// These are the estimated costs of things in bytes, apart from their text. Each allows for the
// spare capacity of a slice or a map that has just grown.
const (
	entityCost = 128
	timerCost  = 48
	sectorCost = 16
	worldCost  = 512 // This is for a world without its entities.
	valueCost  = 160 // This is for a JSON key or list item, while its line is read.
)

// budget limits the memory of an import. It estimates instead of measuring, so the same file always
// gives the same result.
type budget struct {
	limit, used int64
	// perValue is the most that one JSON key or list item can cost while its line is read.
	perValue int64
}

func newBudget(limit int64, catalogue *schema.Catalogue) budget {
	var largest int64
	for _, named := range catalogue.Types {
		largest = max(largest, largestItem(named.Type))
	}
	for _, migration := range catalogue.Migrations {
		largest = max(largest, largestItem(migration.Old))
	}
	return budget{limit: limit, perValue: valueCost + largest}
}

// largestItem returns the size of the largest list item within a type. That is how much memory the
// two bytes {} can stand for.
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

// hold counts memory that is kept until the import ends.
func (b *budget) hold(size int) error {
	b.used += int64(size)
	return b.check(0)
}

// admit checks that there is room to decode a line, which may need far more than its text does.
func (b *budget) admit(line []byte) error {
	values := bytes.Count(line, []byte(",")) + bytes.Count(line, []byte("["))
	return b.check(int64(values) * b.perValue)
}

// check reports whether there is room for more bytes, which are not kept.
func (b *budget) check(more int64) error {
	if b.used+more > b.limit {
		return fmt.Errorf("%w, which is %d MiB", ErrTooLarge, b.limit>>20)
	}
	return nil
}
