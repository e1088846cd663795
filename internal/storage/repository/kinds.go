package repository

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/codec"
	"github.com/orrery/orrery/internal/storage/store"
)

// checkKind refuses a saved world if its kind has changed in a way that would lose data: the rows
// would be looked for in the wrong sectors, or the world would be deleted.
func checkKind(kind *rules.Kind, header tick.Header) error {
	if size := header.SectorSize; size != 0 && (size != kind.SectorSize || !kind.Large) {
		return fmt.Errorf("it was saved as a Large world with a SectorSize of %v; "+
			"go back to that, or export and import the data with this build", size)
	}
	if header.Persistent && !kind.Persistent {
		return errors.New(`it was saved as Persistent, and would now be deleted when it closes; ` +
			`go back to that, or export the data, set "persistent" to false and import it`)
	}
	return nil
}

// checkSavedKinds runs checkKind on every saved world, and returns the first error of each kind. It
// skips a damaged header, which is reported when its world fails to load.
func (r *Repository) checkSavedKinds(ctx context.Context) (problems []error, err error) {
	reported := map[*rules.Kind]bool{}
	err = r.store.Scan(ctx, store.Visitor{World: func(w store.WorldRecord) error {
		kind, kindErr := r.rules.Kind(w.Name.Kind)
		header, headerErr := codec.DecodeHeader(w.Header)
		if kindErr != nil || headerErr != nil || kind.Unsaved || reported[kind] {
			return nil
		}
		if err := checkKind(kind, header); err != nil {
			problems = append(problems, fmt.Errorf("world %s: %w", w.Name, err))
			reported[kind] = true
		}
		return nil
	}})
	return problems, err
}
