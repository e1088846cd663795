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

// checkKind refuses a world that its kind, as it now is, would misfile or delete.
func checkKind(kind *rules.Kind, header tick.Header) error {
	if size := header.SectorSize; size != 0 && (size != kind.SectorSize || !kind.Large) {
		return fmt.Errorf("it was saved as a Large world with a SectorSize of %v; go back to that, or export and import the data with this build", size)
	}
	if header.Persistent && !kind.Persistent {
		return errors.New(`it was saved as Persistent, and would now be deleted when it closes; go back to that, or export the data, set "persistent" to false and import it`)
	}
	return nil
}

// misfiled names one such world of each kind. It reads only headers, and leaves a damaged one to fail its own world.
func (a *Repository) misfiled(ctx context.Context) (complaints []error, err error) {
	named := map[*rules.Kind]bool{}
	err = a.store.Scan(ctx, store.Visitor{World: func(w store.WorldRecord) error {
		kind, unknown := a.rules.Kind(w.Name.Kind)
		header, damaged := codec.DecodeHeader(w.Header)
		if unknown == nil && damaged == nil && !kind.Unsaved && !named[kind] {
			if misfit := checkKind(kind, header); misfit != nil {
				complaints, named[kind] = append(complaints, fmt.Errorf("world %s: %w", w.Name, misfit)), true
			}
		}
		return nil
	}})
	return complaints, err
}
