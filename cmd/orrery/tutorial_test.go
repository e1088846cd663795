package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "write examples/stars from the tutorial")

// A block of code follows the name of its file. A diff changes the file, and any other block is the whole of it.
var tutorialBlock = regexp.MustCompile("(?s)(?:`([\\w./]+)`:\n\n)?```(go|ts|diff)\n(.*?)```")

func TestTutorialWorksAtEachStepAndEndsAsTheExample(t *testing.T) {
	text, err := os.ReadFile("../../docs/guides/tutorial.md")
	check(t, err)
	game := shell{t: t, folder: filepath.Join(t.TempDir(), "stars")}
	wantTool(t, 0, []string{"new", game.folder, "--engine", "../.."})

	for step := range strings.SplitSeq(string(text), "\n## ") {
		blocks := tutorialBlock.FindAllStringSubmatch(step, -1)
		for _, block := range blocks {
			file, code := filepath.Join(game.folder, block[1]), block[3]
			if block[1] == "" {
				t.Fatalf("this code names no file:\n%s", code)
			} else if block[2] == "diff" {
				code = patched(t, file, code)
			}
			check(t, os.WriteFile(file, []byte(code), 0o666))
		}
		if len(blocks) > 0 {
			game.run("go", "test", "-ldflags=-w", "./...")
		}
	}

	for _, pattern := range []string{"*.go", "web/*"} {
		files, err := filepath.Glob(filepath.Join(game.folder, pattern))
		check(t, err)
		for _, file := range files {
			name := strings.TrimPrefix(file, game.folder)
			if filepath.Base(name) == "game.gen.ts" {
				continue
			}
			made, err := os.ReadFile(file)
			check(t, err)
			if example := filepath.Join("../../examples/stars", name); *rewrite {
				check(t, os.WriteFile(example, made, 0o666))
			} else if kept, err := os.ReadFile(example); err != nil {
				t.Errorf("%v; run this test with -rewrite", err)
			} else if string(kept) != string(made) {
				t.Errorf("examples/stars%s is not what the tutorial makes; run this test with -rewrite", name)
			}
		}
	}
}

// patched applies hunks that are parted by @@, each of which must fit in just one place.
func patched(t *testing.T, file, diff string) string {
	whole, err := os.ReadFile(file)
	check(t, err)
	text := string(whole)
	for hunk := range strings.SplitSeq(diff, "@@\n") {
		var before, after string
		for line := range strings.Lines(hunk) {
			if line == "\n" {
				line = " \n"
			}
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		if places := strings.Count(text, before); places != 1 {
			t.Fatalf("%s has %d places for:\n%s", filepath.Base(file), places, hunk)
		}
		text = strings.Replace(text, before, after, 1)
	}
	return text
}
