// Replay is Delve's replay command with no server around it, so that it is quick to build for another processor.
// It is run in Delve's folder, and prints each recording's count of ticks.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/storage/recording"
)

func main() {
	maps, err := rules.LoadMaps(os.DirFS("."))
	check(err)
	compiled, err := game.Compile(rules.Game(maps))
	check(err)
	for _, name := range os.Args[1:] {
		file, err := os.Open(name)
		check(err)
		r, err := recording.NewReplay(compiled, file, func(note string) { fmt.Println("note:", note) })
		for err == nil {
			err = r.Step()
		}
		if !errors.Is(err, io.EOF) {
			log.Fatalf("%s: %v", name, err)
		}
		fmt.Println(r.World.Kind().Name, r.Tick-r.Start)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
