package node

import (
	"time"

	"golang.org/x/sys/windows"
)

// processCPUTime returns the user and system CPU time that the process has used.
func processCPUTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	// A process may always ask about itself.
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user)
	return durationOf(kernel) + durationOf(user)
}

// durationOf converts a length of time, which Windows counts in units of 100 ns.
func durationOf(t windows.Filetime) time.Duration {
	return (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * 100
}
