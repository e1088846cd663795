// Package clockwork makes an ordinary concurrent Go program repeat. Package synctest gives it a fake clock, but leaves
// to chance which goroutine runs next, which case a select takes and the order of a map. [Build] compiles a test with
// a runtime that draws all of those from a seed, and runs one goroutine at a time, until it waits.
//
// The rest of the package works only in such a test, inside one synctest bubble.
package clockwork

import (
	"math/rand/v2"
	"runtime"
	"time"
	_ "unsafe" // for go:linkname
)

// hooks is filled in by the runtime, whose runtime.go.txt declares it alike. Machines go by number, and 0 is none.
//
//go:linkname hooks
var hooks struct {
	start   func(seed uint64, bind func(func()) func())
	current func() int
	enter   func(machine int)
	set     func(machine int, hold uint32, skew int64)
	release func(machine int)
}

const always = 256 // as a chance of being held

var machines = []*Machine{nil}

// Start seeds the runtime, and the functions of math/rand. It comes first in the bubble.
func Start(seed uint64) { hooks.start(seed, bind) }

// bind keeps the function of a time.AfterFunc on the machine that set it.
func bind(f func()) func() {
	m := Current()
	return func() {
		hooks.enter(m.number)
		if m.hold > 0 {
			time.Sleep(time.Nanosecond) // so that it may be held
		}
		f()
	}
}

// Yield lets other goroutines run first, now and then. Build puts it before each taking of a lock.
func Yield() {
	if rand.N(4) == 0 {
		runtime.Gosched()
	}
}

// Machine is a group of goroutines, with all that they start, and their wall clock.
type Machine struct {
	number int
	hold   uint32
	skew   time.Duration
}

// NewMachine makes one that runs freely and has the right time. There may be 255.
func NewMachine() *Machine {
	machines = append(machines, &Machine{number: len(machines)})
	return machines[len(machines)-1]
}

// Current returns the caller's machine, or nil.
func Current() *Machine { return machines[hooks.current()] }

// Go starts a goroutine on the machine.
func (m *Machine) Go(f func()) { go m.within(f) }

func (m *Machine) within(f func()) {
	hooks.enter(m.number)
	time.Sleep(time.Nanosecond) // so that it is held, if the machine is stopped
	f()
}

// Stop holds each of the machine's goroutines where it next waits, until Resume.
func (m *Machine) Stop() { m.set(always, m.skew) }

// Starve has a share of the goroutines that wake be held, until the next Starve or Resume.
func (m *Machine) Starve(share float64) {
	m.set(uint32(share*always), m.skew)
	hooks.release(m.number)
}

// Resume lets all run.
func (m *Machine) Resume() { m.Starve(0) }

// Skew puts the wall clock that far ahead. The monotonic clock goes on as before.
func (m *Machine) Skew(by time.Duration) { m.set(m.hold, by) }

func (m *Machine) set(hold uint32, skew time.Duration) {
	m.hold, m.skew = hold, skew
	hooks.set(m.number, hold, int64(skew))
}
