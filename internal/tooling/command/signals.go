package command

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// repeatedSignalTime is how long a second signal is taken as a copy of the first. Programs such as
// "go tool" and timeout pass on a signal that their child has already been sent.
const repeatedSignalTime = time.Second

// UntilSignal returns a context that ends at an interrupt, SIGTERM or SIGHUP. Another interrupt or
// SIGTERM, after repeatedSignalTime, ends the process at once. SIGHUP never does, and under nohup
// it stays ignored.
func UntilSignal() context.Context {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(repeatedSignalTime, restore) })
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, _ = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	return ctx
}

// SurviveBrokenPipe makes a write to a closed standard output or error return an error, where Go
// would otherwise end the process. Unlike ignoring SIGPIPE, this is not inherited by child
// processes.
func SurviveBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
