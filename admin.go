package orrery

import "github.com/orrery/orrery/internal/cli"

// Admin is the operator's side of a server.
type Admin struct {
	// Token guards the console at /orrery/admin/, the metrics and the profiles. Without one, [Main] makes one and prints
	// it, and [NewServer] serves none of them.
	Token string
}

func (a *Admin) take(flags cli.AdminFlags) {
	a.Token = flags.AdminToken
}
