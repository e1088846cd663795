//go:build unix

package node

import (
	"syscall"
	"time"
)

// processCPUTime returns the user and system CPU time that the process has used.
func processCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
