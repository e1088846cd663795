package recording

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/storage/codec"
)

const (
	extension = ".orrec"

	maxFileBytes   = 256 << 20
	maxFolderBytes = 4 << 30
	// fileOverhead is counted for each file on top of its size, which limits the number of tiny
	// files.
	fileOverhead = 4 << 10
	// measurePeriod is how often a full folder is looked at again, to notice that room has been
	// made.
	measurePeriod = time.Minute
	maxKeyInName  = 40
)

// Folder is where a server's recordings go.
type Folder struct {
	path string
	// common holds the header fields that are the same in every recording.
	common                 header
	codec                  *codec.Codec
	fileLimit, folderLimit int64
	recorders              sync.WaitGroup

	// mu is held for each write, so a slow disk holds up one thread and not one for each world. No
	// tick takes it.
	mu       sync.Mutex
	used     int64
	measured time.Time
}

// OpenFolder makes the folder if need be, and checks that it can be written to.
func OpenFolder(path string, compiled *rules.Game) (*Folder, error) {
	f := &Folder{path: path, common: gameHeader(compiled), fileLimit: maxFileBytes, folderLimit: maxFolderBytes}
	f.codec = codec.NewCodec(&compiled.Catalogue, f.common.Shapes)
	if err := f.prepare(); err != nil {
		return nil, fmt.Errorf("cannot record in %s: %w; choose a folder that can be written to", path, err)
	}
	return f, nil
}

func (f *Folder) prepare() error {
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	testFile, err := os.CreateTemp(f.path, "trial-*")
	if err != nil {
		return err
	}
	return errors.Join(testFile.Close(), os.Remove(testFile.Name()), f.measure())
}

// measure sets used from the files that are in the folder now.
func (f *Folder) measure() error {
	entries, err := os.ReadDir(f.path)
	f.measured = time.Now()
	if err != nil {
		return err
	}
	f.used = 0
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == extension {
			f.used += fileOverhead + info.Size()
		}
	}
	return nil
}

// Wait reports whether every recording was finished before ctx ended. No more may be started.
func (f *Folder) Wait(ctx context.Context) bool {
	done := make(chan struct{})
	go func() {
		f.recorders.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

// file is one recording. It is open only during a write, so that worlds do not use up the
// descriptors of sockets.
type file struct {
	pattern string // This is the pattern of the file's name, for os.CreateTemp.
	path    string // The path is empty until the file is created.
	size    int64
}

// newFile keeps only harmless characters of the key, which a player may have chosen.
func newFile(kind, key string) file {
	key = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, key)
	date := time.Now().UTC().Format("20060102T150405.000Z")
	return file{pattern: fmt.Sprintf("%s-%.*s-%s-*%s", kind, maxKeyInName, key, date, extension)}
}

// write appends all of data to a file, or none of it. An end mark may exceed the folder's limit.
func (f *Folder) write(to *file, data []byte, isEndMark bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	cost := int64(len(data))
	if to.path == "" {
		cost += fileOverhead
	}
	if f.used+cost > f.folderLimit && time.Since(f.measured) >= measurePeriod {
		_ = f.measure() // If this fails, the old figure is used.
	}
	if f.used+cost > f.folderLimit && !isEndMark {
		return fmt.Errorf("the folder has reached its limit of %d MiB; delete old recordings", f.folderLimit>>20)
	}
	open, err := f.open(to)
	if err != nil {
		return err
	}
	_, err = open.WriteAt(data, to.size)
	err = errors.Join(err, open.Close())
	switch {
	case err == nil:
		f.used += cost
		to.size += int64(len(data))
	case to.size == 0:
		_ = os.Remove(to.path)
	default:
		_ = os.Truncate(to.path, to.size)
	}
	return err
}

func (f *Folder) open(to *file) (*os.File, error) {
	if to.path != "" {
		return os.OpenFile(to.path, os.O_WRONLY, 0)
	}
	made, err := os.CreateTemp(f.path, to.pattern) // Only its owner can read such a file.
	if err == nil {
		to.path = made.Name()
	}
	return made, err
}
