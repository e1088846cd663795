// Delve is a small online dungeon game: meet in the hub, raid the dungeon in pairs, and roam the wilds.
package main

import (
	"embed"
	"log"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/examples/delve/bot"
	"github.com/orrery/orrery/examples/delve/rules"
)

//go:generate go run ./art web/maps/tiles.png
//go:generate go run . gen --out web/game.gen.ts

//go:embed web
var web embed.FS

func main() {
	maps, err := rules.LoadMaps(web)
	if err != nil {
		log.Fatal(err)
	}
	orrery.Main(rules.Game(maps), orrery.Options{Web: web, Bot: bot.Player(maps)})
}
