package sqlite

import (
	"maps"
	"path/filepath"
	"sync"
	"testing"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

const (
	diskFull = lib.SQLITE_FULL
	ioError  = lib.SQLITE_IOERR
)

// disk stands between SQLite and the files of one folder. It knows what each held when it was last synced, and can fail
// any call. It takes a file's name, and what it held before SQLite first opened it, to be safe.
type disk struct {
	dir string

	mu     sync.Mutex
	synced image
	hook   func(call string) int32
}

func newDisk(t *testing.T) *disk {
	dir, err := filepath.EvalSymlinks(t.TempDir()) // as SQLite names it
	ok(t, err)
	d := &disk{dir: dir, synced: image{}}
	disks.Store(dir, d)
	t.Cleanup(func() { disks.Delete(dir) })
	return d
}

// before has hook called ahead of each "write", "truncate" and "sync". Any result but 0 is the call's error.
func (d *disk) before(hook func(call string) int32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hook = hook
}

func (d *disk) ask(call string) int32 {
	d.mu.Lock()
	hook := d.hook
	d.mu.Unlock()
	if hook == nil {
		return 0
	}
	return hook(call)
}

// afterPowerCut is what the folder would hold if the power went now.
func (d *disk) afterPowerCut() image {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.synced)
}

var (
	disks     sync.Map // of *disk, by folder
	shimFiles sync.Map // of *shimFile, by SQLite's pointer
)

type shimFile struct {
	disk *disk
	name string
	real lib.Tsqlite3_io_methods
}

// at, toC and fromC cross to SQLite's translated C, where a pointer is a uintptr, and a function is a Go function's.
func at[T any](p uintptr) *T   { return *(**T)(unsafe.Pointer(&p)) }
func toC[F any](f F) uintptr   { return *(*uintptr)(unsafe.Pointer(&f)) }
func fromC[F any](p uintptr) F { return *(*F)(unsafe.Pointer(&p)) }

var realVFS lib.Tsqlite3_vfs

// installShim wraps the default VFS, so that the store is tested with the settings that it ships with.
func installShim() {
	tls := libc.NewTLS()
	defer tls.Close()
	vfs := at[lib.Tsqlite3_vfs](lib.Xsqlite3_vfs_find(tls, 0))
	realVFS = *vfs
	vfs.FxOpen, vfs.FxDelete = toC(shimOpen), toC(shimDelete)
}

func diskOf(cPath uintptr) (*disk, string) {
	path := libc.GoString(cPath)
	found, _ := disks.Load(filepath.Dir(path))
	d, _ := found.(*disk)
	return d, filepath.Base(path)
}

func fileOf(p uintptr) *shimFile {
	f, _ := shimFiles.Load(p)
	return f.(*shimFile)
}

func shimOpen(tls *libc.TLS, vfs, path, p uintptr, flags int32, outFlags uintptr) int32 {
	rc := fromC[func(*libc.TLS, uintptr, uintptr, uintptr, int32, uintptr) int32](realVFS.FxOpen)(tls, vfs, path, p, flags, outFlags)
	d, name := diskOf(path)
	if rc != 0 || d == nil {
		return rc
	}
	file := at[lib.Tsqlite3_file](p)
	f := &shimFile{d, name, *at[lib.Tsqlite3_io_methods](file.FpMethods)}
	shimFiles.Store(p, f)
	file.FpMethods = lib.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(f.real))) // never freed
	methods := at[lib.Tsqlite3_io_methods](file.FpMethods)
	*methods = f.real
	methods.FxWrite, methods.FxTruncate, methods.FxSync = toC(shimWrite), toC(shimTruncate), toC(shimSync)
	if _, known := d.afterPowerCut()[name]; !known {
		f.keep(tls, p)
	}
	return 0
}

func shimDelete(tls *libc.TLS, vfs, path uintptr, syncDir int32) int32 {
	if d, name := diskOf(path); d != nil {
		d.mu.Lock()
		delete(d.synced, name)
		d.mu.Unlock()
	}
	return fromC[func(*libc.TLS, uintptr, uintptr, int32) int32](realVFS.FxDelete)(tls, vfs, path, syncDir)
}

type transfer = func(tls *libc.TLS, p, buffer uintptr, size int32, offset int64) int32

func shimWrite(tls *libc.TLS, p, buffer uintptr, size int32, offset int64) int32 {
	f := fileOf(p)
	if rc := f.disk.ask("write"); rc != 0 {
		fromC[transfer](f.real.FxWrite)(tls, p, buffer, size/2, offset)
		return rc
	}
	return fromC[transfer](f.real.FxWrite)(tls, p, buffer, size, offset)
}

func shimTruncate(tls *libc.TLS, p uintptr, size int64) int32 {
	f := fileOf(p)
	if rc := f.disk.ask("truncate"); rc != 0 {
		return rc
	}
	return fromC[func(*libc.TLS, uintptr, int64) int32](f.real.FxTruncate)(tls, p, size)
}

func shimSync(tls *libc.TLS, p uintptr, _ int32) int32 {
	f := fileOf(p)
	if rc := f.disk.ask("sync"); rc != 0 {
		return rc
	}
	f.keep(tls, p)
	return 0
}

// keep notes the file's contents as synced. It reads through SQLite, since closing a file of its own would drop locks.
func (f *shimFile) keep(tls *libc.TLS, p uintptr) {
	const chunk = 1 << 16
	buffer := tls.Alloc(chunk)
	defer tls.Free(chunk)
	fromC[func(*libc.TLS, uintptr, uintptr) int32](f.real.FxFileSize)(tls, p, buffer)
	data := make([]byte, *at[int64](buffer))
	for offset := 0; offset < len(data); offset += chunk {
		fromC[transfer](f.real.FxRead)(tls, p, buffer, chunk, int64(offset))
		copy(data[offset:], at[[chunk]byte](buffer)[:])
	}
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.disk.synced[f.name] = data
}
