// Package sqlite is the store of a single server. It keeps one SQLite file in a folder, which only
// one server at a time may open for writing.
package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/journalfile"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

// FileName is the store's name in its folder.
const FileName = "orrery.db"

const (
	lockName    = "orrery.lock"
	readerCount = 4
)

// Store is a store.Store on SQLite.
type Store struct {
	sqlstore.Shared
	store.Journals // This is journals, without its other methods.

	journals *journalfile.File
	path     string       // The path is absolute.
	lock     *flock.Flock // The folder's lock is nil if the store is read-only.
	writer   *writer      // The writer is nil if the store is read-only.
	readers  chan *conn   // These are the read connections that are idle.

	closed  atomic.Bool
	closing chan struct{}
	// damaged is the first damage that was found. Once it is set, nothing more is written.
	damaged atomic.Pointer[error]

	isNew         bool   // The file was created when the store was opened.
	newCopy       string // See NewCopy.
	erasingCopies sync.Mutex
}

var _ store.Store = (*Store)(nil)

// Open opens the store in dir, and makes it if there is none. It holds the folder until Close or
// the process's end.
func Open(dir string) (*Store, error) {
	s, err := newStore(dir)
	if err != nil {
		return nil, err
	}
	s.lock, err = lockFolder(filepath.Dir(s.path))
	if err != nil {
		return nil, err
	}
	if err := s.openForWriting(); err != nil {
		return nil, errors.Join(s.explain(err), s.lock.Close())
	}
	s.journals, err = journalfile.Open(filepath.Dir(s.path), syncFolder)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the journal: %w", err), s.Close())
	}
	s.Journals = s.journals
	return s, nil
}

// TornJournalBytes returns how many bytes were cut off the journals' file when the store was opened.
func (s *Store) TornJournalBytes() int64 { return s.journals.TornBytes() }

// OpenReadOnly opens the store in dir for reading, whether or not a server holds it.
func OpenReadOnly(dir string) (*Store, error) {
	s, err := newStore(dir)
	if err != nil {
		return nil, err
	}
	err = inspect(s.path, oldestReadable)
	if errors.Is(err, errNoStore) {
		return nil, fmt.Errorf("there is no store in %s; name the folder that holds %s",
			filepath.Dir(s.path), FileName)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	if err := s.connectReaders(); err != nil {
		return nil, s.explain(err)
	}
	version, err := sqlstore.ReadOne(context.Background(), database{s}, sqlstore.Scalar[int64],
		`SELECT user_version FROM pragma_user_version`)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if version < firstWithPieces {
		s.CharacterData = sqlstore.DataWithoutPieces
	}
	return s, nil
}

func newStore(dir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	s := &Store{path: path, readers: make(chan *conn, readerCount), closing: make(chan struct{})}
	s.Shared = sqlstore.New(database{s}, characterData)
	s.Journals = journalfile.OpenReadOnly(dir)
	return s, err
}

func (s *Store) openForWriting() error {
	if err := s.createOrMigrate(); err != nil {
		return err
	}
	c, err := connectWriter(s.path)
	if err != nil {
		return err
	}
	if err := s.connectReaders(); err != nil {
		return errors.Join(err, c.close())
	}
	s.writer = startWriter(s, c)
	return nil
}

func (s *Store) connectReaders() error {
	for opened := range readerCount {
		c, err := connect(s.path, readSettings)
		if err != nil {
			return errors.Join(err, s.closeReaders(opened))
		}
		s.readers <- c
	}
	return nil
}

func (s *Store) closeReaders(count int) (err error) {
	for range count {
		err = errors.Join(err, (<-s.readers).close())
	}
	return err
}

// Close implements store.Store.
func (s *Store) Close() error {
	if s.closed.Swap(true) {
		return store.ErrClosed
	}
	close(s.closing)
	if s.writer == nil {
		return s.explain(s.closeReaders(readerCount))
	}
	s.writer.queue.Wait()
	var journalsErr error
	if s.journals != nil {
		journalsErr = s.journals.Close()
	}
	// The last connection to close moves the log into the file, if it can write. A damaged file
	// must not be written to, so in that case the writer closes before the readers.
	if s.damaged.Load() != nil {
		return s.explain(errors.Join(journalsErr, s.writer.conn.close(), s.closeReaders(readerCount), s.lock.Close()))
	}
	s.writer.scrubber.finish()
	return s.explain(errors.Join(journalsErr, s.closeReaders(readerCount), s.writer.conn.close(), s.lock.Close()))
}

// checkOpen returns an error if the store is closed or ctx has ended.
func (s *Store) checkOpen(ctx context.Context) error {
	if s.closed.Load() {
		return store.ErrClosed
	}
	return ctx.Err()
}

// checkWritable is checkOpen, but also returns an error if the store is read-only.
func (s *Store) checkWritable(ctx context.Context) error {
	if s.writer == nil {
		return cmp.Or(s.checkOpen(ctx), fmt.Errorf("%s is open for reading only", s.path))
	}
	return s.checkOpen(ctx)
}
