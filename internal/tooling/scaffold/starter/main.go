// Command starter serves a game in which players race each other to a star.
package main

import (
	"embed"

	"github.com/orrery/orrery"
)

//go:embed web
var web embed.FS

func main() { orrery.Main(game, orrery.Options{Web: web, Bot: bot}) }
