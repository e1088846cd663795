package command

import (
	"os"

	"golang.org/x/term"
)

// IsTerminal reports whether a stream is a terminal, and not a file or a pipe.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
