package journalfile

import (
	"context"
	"path/filepath"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// readOnly is a file that a server may be writing. All its methods but Journaled fail as if it were closed.
type readOnly struct{ *File }

// OpenReadOnly returns the journals of a store that is only read. It can only list them.
func OpenReadOnly(dir string) store.Journals {
	return readOnly{&File{path: filepath.Join(dir, Name), closed: true}}
}

func (r readOnly) Journaled(ctx context.Context) ([]tick.WorldID, error) {
	copied := &File{path: r.path, table: store.JournalTable{}}
	if _, _, err := copied.read(); err != nil {
		return nil, err
	}
	return copied.table.Names(), ctx.Err()
}
