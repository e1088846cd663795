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

// What is needed of linux/io_uring.h, which golang.org/x/sys does not have.
const (
	opSend           = 26
	enterGetEvents   = 1
	featureOneMap    = 1 << 0
	featureCQESkip   = 1 << 11 // not used; it marks Linux 5.17, well after sends first honoured MSG_DONTWAIT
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

// ring is an io_uring that is used for one thing: many sends that cannot block, in one system call. It is empty
// between calls. One goroutine at a time has it.
type ring struct {
	fd                             int
	maps                           [2][]byte
	sqHead, sqTail, cqHead, cqTail *atomic.Uint32
	submissions                    *[ringSize]submission
	completions                    *[2 * ringSize]completion
	count                          uint32 // added since the last send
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
	if p.features&featureOneMap == 0 || p.features&featureCQESkip == 0 || p.submissions != ringSize || p.completions != 2*ringSize {
		return nil, errors.New("this kernel's io_uring is too old")
	}
	sizes := [...]uintptr{max(uintptr(p.sq.array)+4*ringSize, uintptr(p.cq.entries)+unsafe.Sizeof(*r.completions)), unsafe.Sizeof(*r.submissions)}
	for i, offset := range [...]int64{offsetRings, offsetSubmission} {
		r.maps[i], err = unix.Mmap(r.fd, offset, int(sizes[i]), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
		if err != nil {
			return nil, os.NewSyscallError("mmap", err)
		}
	}
	at := func(offset uint32) unsafe.Pointer { return unsafe.Pointer(&r.maps[0][offset]) }
	r.sqHead, r.sqTail = (*atomic.Uint32)(at(p.sq.head)), (*atomic.Uint32)(at(p.sq.tail))
	r.cqHead, r.cqTail = (*atomic.Uint32)(at(p.cq.head)), (*atomic.Uint32)(at(p.cq.tail))
	r.submissions, r.completions = (*[ringSize]submission)(unsafe.Pointer(&r.maps[1][0])), (*[2 * ringSize]completion)(at(p.cq.entries))
	for i := range uint32(ringSize) {
		(*[ringSize]uint32)(at(p.sq.array))[i] = i
	}
	return r, nil
}

func (r *ring) close() {
	for _, m := range r.maps {
		_ = unix.Munmap(m) // fails only for one that was never made
	}
	_ = unix.Close(r.fd)
}

// add takes bytes that are on the heap, and that the caller keeps until send returns.
func (r *ring) add(fd int, b []byte, tag int) {
	r.submissions[(r.sqTail.Load()+r.count)%ringSize] = submission{
		opcode: opSend, fd: int32(fd), address: uint64(uintptr(unsafe.Pointer(&b[0]))), size: uint32(len(b)), flags: sendFlags, tag: uint64(tag),
	}
	r.count++
}

// send reports the bytes that each socket took, if it took any. What the kernel would not start is withdrawn, and ok is
// false if it started nothing.
func (r *ring) send(took func(tag, bytes int)) (ok bool) {
	first := r.sqTail.Load()
	r.sqTail.Store(first + r.count)
	_, _, _ = unix.RawSyscall6(unix.SYS_IO_URING_ENTER, uintptr(r.fd), uintptr(r.count), 0, 0, 0, 0) // the head tells how it went
	started := r.sqHead.Load() - first
	r.sqTail.Store(first + started)
	ok, r.count = started > 0 || r.count == 0, 0

	head := r.cqHead.Load()
	for r.cqTail.Load()-head < started { // never seen, since each is tried at once; but the bytes are lent until then
		_, _, _ = unix.Syscall6(unix.SYS_IO_URING_ENTER, uintptr(r.fd), 0, uintptr(started), enterGetEvents, 0, 0)
	}
	for i := range started {
		if c := r.completions[(head+i)%(2*ringSize)]; c.result > 0 {
			took(int(c.tag), int(c.result))
		}
	}
	r.cqHead.Store(head + started)
	return ok
}
