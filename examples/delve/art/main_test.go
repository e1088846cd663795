package main

import (
	"image/png"
	"os"
	"reflect"
	"testing"
)

func TestTilesetOnDiskIsCurrent(t *testing.T) {
	file, err := os.Open("../web/maps/tiles.png")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if onDisk, err := png.Decode(file); err != nil || !reflect.DeepEqual(onDisk, tileset()) {
		t.Errorf("run: go generate ./examples/delve (%v)", err)
	}
}
