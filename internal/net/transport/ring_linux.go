package transport

import (
	"errors"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ringSize is the most sends in one system call, during which their connections are locked.
const ringSize = 64

// These constants and structs come from linux/io_uring.h. golang.org/x/sys does not have them.
const (
	opSend         = 26
	enterGetEvents = 1
	featureOneMap  = 1 << 0
	// featureCQESkip is only a version check. It marks Linux 5.17, by when sends honour
	// MSG_DONTWAIT.
	featureCQESkip   = 1 << 11
	offsetRings      = 0
	offsetSubmission = 0x10000000
)

type ringParams struct {
	submissions, completions uint32
	_                        [3]uint32
	features                 uint32
	_                        [4]uint32
	sq                       struct {
		head, tail uint32
		_          [4]uint32
		array      uint32
		_          [3]uint32
	}
	cq struct {
		head, tail uint32
		_          [3]uint32
		entries    uint32
		_          [4]uint32
	}
}

type submission struct {
	opcode      uint8
	_           [3]uint8
	fd          int32
	_           uint64
	address     uint64
	size, flags uint32
	tag         uint64
	_           [3]uint64
}

type completion struct {
	tag    uint64
	result int32
	_      uint32
}

// ring is an io_uring with one use: many non-blocking sends in one system call. It is empty between
// calls of send. It is not safe for concurrent use.
type ring struct {
	fd                             int
	maps                           [2][]byte
	sqHead, sqTail, cqHead, cqTail *atomic.Uint32
	submissions                    *[ringSize]submission
	completions                    *[2 * ringSize]completion
	count                          uint32 // Submissions added since the last send.
}

func newRing() (_ *ring, err error) {
	var p ringParams
	fd, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, ringSize, uintptr(unsafe.Pointer(&p)), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("io_uring_setup", errno)
	}
	r := &ring{fd: int(fd)}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	const needed = featureOneMap | featureCQESkip
	if p.features&needed != needed || p.submissions != ringSize || p.completions != 2*ringSize {
		return nil, errors.New("this kernel's io_uring is too old")
	}
	if err := r.mapQueues(&p); err != nil {
		return nil, err
	}
	return r, nil
}

// mapQueues maps the kernel's queues into memory, and points the ring's fields at them.
func (r *ring) mapQueues(p *ringParams) (err error) {
	sqEnd := uintptr(p.sq.array) + 4*ringSize
	cqEnd := uintptr(p.cq.entries) + unsafe.Sizeof(*r.completions)
	sizes := [...]uintptr{max(sqEnd, cqEnd), unsafe.Sizeof(*r.submissions)}
	for i, offset := range [...]int64{offsetRings, offsetSubmission} {
		r.maps[i], err = unix.Mmap(r.fd, offset, int(sizes[i]),
			unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
		if err != nil {
			return os.NewSyscallError("mmap", err)
		}
	}
	at := func(offset uint32) unsafe.Pointer { return unsafe.Pointer(&r.maps[0][offset]) }
	r.sqHead = (*atomic.Uint32)(at(p.sq.head))
	r.sqTail = (*atomic.Uint32)(at(p.sq.tail))
	r.cqHead = (*atomic.Uint32)(at(p.cq.head))
	r.cqTail = (*atomic.Uint32)(at(p.cq.tail))
	r.submissions = (*[ringSize]submission)(unsafe.Pointer(&r.maps[1][0]))
	r.completions = (*[2 * ringSize]completion)(at(p.cq.entries))
	for i := range uint32(ringSize) { // Each position in the queue always uses the same submission.
		(*[ringSize]uint32)(at(p.sq.array))[i] = i
	}
	return nil
}

func (r *ring) close() {
	for _, m := range r.maps {
		_ = unix.Munmap(m) // This fails only for a mapping that was never made.
	}
	_ = unix.Close(r.fd)
}

// add queues a send. The bytes must be on the heap, and the caller must keep them alive until send
// returns.
func (r *ring) add(fd int, b []byte, tag int) {
	r.submissions[(r.sqTail.Load()+r.count)%ringSize] = submission{
		opcode:  opSend,
		fd:      int32(fd),
		address: uint64(uintptr(unsafe.Pointer(&b[0]))),
		size:    uint32(len(b)),
		flags:   sendFlags,
		tag:     uint64(tag),
	}
	r.count++
}

// send submits the queued sends, and calls took for each socket that accepted any bytes. Sends that
// the kernel did not start are withdrawn. ok is false if it started none.
func (r *ring) send(took func(tag, bytes int)) (ok bool) {
	first := r.sqTail.Load()
	r.sqTail.Store(first + r.count)
	// The result is ignored, because the queue's head shows how many were started.
	_, _, _ = unix.RawSyscall6(unix.SYS_IO_URING_ENTER, uintptr(r.fd), uintptr(r.count), 0, 0, 0, 0)
	started := r.sqHead.Load() - first
	r.sqTail.Store(first + started)
	ok = started > 0 || r.count == 0
	r.count = 0

	head := r.cqHead.Load()
	// Non-blocking sends complete at once, so this loop should never run. If one does not, the
	// kernel still has its bytes and we must wait.
	for r.cqTail.Load()-head < started {
		_, _, _ = unix.Syscall6(unix.SYS_IO_URING_ENTER,
			uintptr(r.fd), 0, uintptr(started), enterGetEvents, 0, 0)
	}
	for i := range started {
		if c := r.completions[(head+i)%(2*ringSize)]; c.result > 0 {
			took(int(c.tag), int(c.result))
		}
	}
	r.cqHead.Store(head + started)
	return ok
}
