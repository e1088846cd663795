package cli

import (
	"context"
	"io"
	"os"
)

// DevFlags are the hidden flags with which orrery dev runs a game. Dev listens at the address that
// people use, and passes their requests on to the game.
type DevFlags struct {
	DevURL      string `name:"dev-url" hidden:"" help:"The address to show, in place of the server's own."`
	DevFile     string `name:"dev-file" hidden:"" help:"Write the server's own address here once it serves, and stop when standard input ends."`
	DevToken    string `name:"dev-token" hidden:"" help:"The admin token, if the game has none, so that a console outlasts a restart."`
	DevTerminal bool   `name:"dev-terminal" hidden:"" help:"Standard error leads to a terminal, by way of dev."`
}

// reportToDev tells orrery dev that the server is at url. The context that it returns ends when dev
// closes the server's standard input. Unlike a signal, that also happens when dev is killed, and
// works on systems without SIGTERM.
func (f DevFlags) reportToDev(ctx context.Context, stdin io.Reader, url string) context.Context {
	if f.DevFile == "" {
		return ctx
	}
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		if err := os.WriteFile(f.DevFile, []byte(url+"\n"), 0o600); err != nil {
			return // Dev has exited and deleted its folder.
		}
		_, _ = io.Copy(io.Discard, stdin)
	}()
	return ctx
}
