package recording

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/internal/ops/logging"
)

const (
	flushPeriod  = time.Second
	queueSeconds = 10
	// maxEndText is the most characters in each of the two texts of an end mark.
	maxEndText = 500
	// endRoom is how many bytes are kept free under a file's limit, for the end mark.
	endRoom = 4 << 10
)

// Recorder records one run of a world. The goroutine that runs the world calls Before and After,
// which never block. The recorder's own goroutine empties the queue on a timer, so a tick does not
// even have to wake it.
type Recorder struct {
	queue chan entry
	// stopped is set when the queue overflows or a write fails. Nothing is queued after that, so
	// the file has no gap.
	stopped atomic.Bool
	ended   chan error

	// Only the recorder's goroutine uses these fields.
	folder *Folder
	file   file
	hashes []uint64 // These are the hashes as of the last record written.
}

// entry is one item of the queue. It holds either an inbox, or the results of the tick that it led
// to.
type entry struct {
	in       *tick.In
	hashes   []uint64
	failures int
}

// Record starts the recording of a world that is about to be made from config. The caller must call
// End when the world stops.
func (f *Folder) Record(config world.Config, log *logging.Log) *Recorder {
	kind, key := config.Kind, config.Key
	r := &Recorder{
		queue:  make(chan entry, 2*queueSeconds*kind.TickRate), // Each tick adds two entries.
		ended:  make(chan error, 1),
		folder: f,
		file:   newFile(kind.Name, key),
		hashes: make([]uint64, len(f.common.HashNames)),
	}
	f.recorders.Go(func() {
		mark, err := r.run(config)
		r.stopped.Store(true)
		if err != nil {
			mark.Stopped = fmt.Sprintf("%.*s", maxEndText, err)
		}
		for len(r.queue) > 0 {
			<-r.queue // The world still holds the recorder, so free what is queued.
		}
		if r.file.size > 0 {
			err = cmp.Or(err, f.write(&r.file, appendRecord(nil, endRecord, mark), true))
		}
		if err != nil {
			log.Limited(slog.LevelWarn, "recording stopped, and the world goes on", kind.Name,
				"world", kind.Name+"/"+key, "file", r.file.path, "error", err)
		}
	})
	return r
}

// Before records an inbox ahead of its tick, so that a tick which panics is in the recording.
func (r *Recorder) Before(in tick.In) {
	if r.stopped.Load() {
		return
	}
	kept := withOwnJoins(in)
	kept.Acts = slices.Clone(in.Acts)
	r.enqueue(entry{in: &kept})
}

// After records the hashes of a world that has just been stepped.
func (r *Recorder) After(w *world.World, out *tick.Out) {
	if !r.stopped.Load() {
		r.enqueue(entry{hashes: w.Hashes(), failures: countFailures(out.Failures)})
	}
}

func countFailures(failures []tick.Failure) (count int) {
	for _, f := range failures {
		count += 1 + f.Repeats
	}
	return count
}

func (r *Recorder) enqueue(e entry) {
	select {
	case r.queue <- e:
	default:
		r.stopped.Store(true)
	}
}

// End says, once, that the world has closed or failed. It does not wait; Folder.Wait does.
func (r *Recorder) End(failure error) { r.ended <- failure }

// run writes everything but the end mark. It returns an error if the recording had to stop before
// the world did.
func (r *Recorder) run(config world.Config) (mark endMark, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a value could not be encoded: %v", cause)
		}
	}()
	err = r.writeHeader(config)
	ticker := time.NewTicker(flushPeriod)
	defer ticker.Stop()
	for err == nil {
		select {
		case <-ticker.C:
			err = r.flush()
		case failure := <-r.ended:
			err = r.flush()
			if err == nil && failure != nil {
				mark.Failure = fmt.Sprintf("%.*s", maxEndText, failure)
			}
			return mark, err
		}
	}
	return mark, err
}

func (r *Recorder) writeHeader(config world.Config) error {
	h := r.folder.common
	h.Map = config.Kind.MapHash
	h.setConfig(r.folder.codec, config)
	data := appendRecord(firstLine(), headerRecord, h)
	if err := r.checkRoom(data); err != nil {
		return err
	}
	return r.folder.write(&r.file, data, false)
}

// flush writes what is queued, or as many whole records of it as the file has room for.
func (r *Recorder) flush() (err error) {
	// Read the flag before the queue's length, so that every entry from before an overflow is
	// written.
	overflowed := r.stopped.Load()
	var data []byte
	for range len(r.queue) {
		longer := r.appendEntry(data, <-r.queue)
		err = r.checkRoom(longer)
		if err != nil {
			break
		}
		data = longer
	}
	if err == nil && overflowed {
		err = fmt.Errorf("the disk fell %d s behind the world", queueSeconds)
	}
	if len(data) == 0 {
		return err
	}
	return cmp.Or(r.folder.write(&r.file, data, false), err)
}

func (r *Recorder) checkRoom(data []byte) error {
	if limit := r.folder.fileLimit; r.file.size+int64(len(data))+endRoom > limit {
		return fmt.Errorf("the file has reached its limit of %d MiB", limit>>20)
	}
	return nil
}

func (r *Recorder) appendEntry(dst []byte, e entry) []byte {
	if e.in != nil {
		dst = appendRecord(dst, inboxRecord, packInbox(r.folder.codec, e.in))
		if linked := packAccounts(e.in); !linked.isEmpty() {
			dst = appendRecord(dst, accountsRecord, linked)
		}
		return dst
	}
	if e.failures > 0 {
		dst = appendRecord(dst, failuresRecord, e.failures)
	}
	changes := []hashChange{}
	for part, hash := range e.hashes {
		if hash != r.hashes[part] {
			changes = append(changes, hashChange{Part: uint(part), Hash: hash})
		}
	}
	r.hashes = e.hashes
	return appendRecord(dst, hashesRecord, changes)
}
