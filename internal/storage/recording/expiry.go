package recording

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/orrery/orrery/internal/ops/logging"
)

const (
	// DefaultKeep is how long recordings are kept unless the operator says otherwise.
	DefaultKeep  = 7 * 24 * time.Hour
	expiryPeriod = time.Minute
)

// Expire starts a goroutine that deletes each recording which has not been written to for keep. It
// checks at once, and then periodically until ctx ends. Wait also waits for this goroutine.
func (f *Folder) Expire(ctx context.Context, keep time.Duration, log *logging.Log) {
	f.recorders.Go(func() {
		for {
			if err := f.deleteBefore(time.Now().Add(-keep)); err != nil {
				log.Limited(slog.LevelWarn, "old recordings could not be deleted", "", "error", err)
			}
			select {
			case <-time.After(expiryPeriod):
			case <-ctx.Done():
				return
			}
		}
	})
}

// deleteBefore deletes the recordings that were last written before limit. It goes on after a
// failure, and returns the last one.
func (f *Folder) deleteBefore(limit time.Time) error {
	entries, failure := os.ReadDir(f.path)
	for _, entry := range entries {
		if !entry.Type().IsRegular() || filepath.Ext(entry.Name()) != extension {
			continue
		}
		path := filepath.Join(f.path, entry.Name())
		info, err := entry.Info()
		if err == nil && info.ModTime().Before(limit) && canExpire(path) {
			err = f.remove(path, info.Size())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	return failure
}

func (f *Folder) remove(path string, size int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := os.Remove(path)
	if err == nil {
		f.used = max(0, f.used-fileOverhead-size)
	}
	return err
}

// canExpire reports whether a file is a recording that may be deleted. Recordings of version 1 may
// not, because they were made under the promise that they would be kept.
func canExpire(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(magic)+2)
	_, err = io.ReadFull(file, start)
	return err == nil && string(start[:len(magic)]) == magic && string(start[len(magic):]) != "1\n"
}
