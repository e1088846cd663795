package scheduler

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm makes Go's scheduler look at its timers. While the garbage collector uses a processor that
// is otherwise idle, it stops for a goroutine that can run, but not for a timer that is due. A tick
// then waits 10 to 20 ms, until the collector is preempted. An alarm is a timer of the kernel's, with
// a goroutine that waits for it and does nothing else.
type alarm struct {
	fd   int
	file *os.File
	done chan struct{}
}

// startAlarm returns nil if the kernel has no timer to give. Ticks then rely on Go's timers alone.
func startAlarm() *alarm {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil
	}
	a := &alarm{fd: fd, file: os.NewFile(uintptr(fd), "alarm"), done: make(chan struct{})}
	go func() {
		defer close(a.done)
		var expiries [8]byte
		for {
			if _, err := a.file.Read(expiries[:]); err != nil {
				return
			}
		}
	}()
	return a
}

// set makes the alarm go off after a delay, in place of any earlier setting. 0 turns it off.
func (a *alarm) set(delay time.Duration) {
	setting := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(delay))}
	_ = unix.TimerfdSettime(a.fd, 0, &setting, nil) // This fails only for a negative delay.
}

func (a *alarm) stop() {
	_ = a.file.Close() // Nothing was written to it.
	<-a.done
}
