package orrery_test

import (
	"os"

	"github.com/orrery/orrery"
)

// This is a whole program, with serve, load, gen and the other commands. One that is to be a single file embeds its page.
func ExampleMain() {
	orrery.Main(rules, orrery.Options{Web: os.DirFS("web")})
}
