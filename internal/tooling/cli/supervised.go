package cli

import (
	"context"
	"io"
	"os"
)

// DevFlags are how orrery dev runs a game. It listens at the address that people use, and passes requests on.
type DevFlags struct {
	DevURL      string `name:"dev-url" hidden:"" help:"The address to show, in place of the server's own."`
	DevFile     string `name:"dev-file" hidden:"" help:"Write the server's own address here once it serves, and stop when standard input ends."`
	DevToken    string `name:"dev-token" hidden:"" help:"The admin token, if the game has none, so that a console outlasts a restart."`
	DevTerminal bool   `name:"dev-terminal" hidden:"" help:"Standard error leads to a terminal, by way of dev."`
}

// supervise tells orrery dev that the server is at url. The context that it returns ends when dev lets go of the
// process, even by being killed, and on a system that has no SIGTERM.
func (f DevFlags) supervise(ctx context.Context, stdin io.Reader, url string) context.Context {
	if f.DevFile == "" {
		return ctx
	}
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		if os.WriteFile(f.DevFile, []byte(url+"\n"), 0o600) == nil { // otherwise dev has gone, with its folder
			_, _ = io.Copy(io.Discard, stdin)
		}
	}()
	return ctx
}
