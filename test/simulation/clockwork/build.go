package clockwork

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// Options says how a test is built.
type Options struct {
	Yielding []string // In the Go files below these folders, other goroutines may run before a lock is taken.
	Patches  []Patch
}

// Program is a test that has been built to repeat.
type Program string

// Command runs it on one thread, with no garbage collection and none of the caller's environment.
func (p Program) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, string(p), args...)
	command.Env = []string{"GOMAXPROCS=1", "GOGC=off"}
	return command
}

// Build compiles the test of the package in the working directory, and writes only to folder and Go's cache.
func Build(ctx context.Context, folder string, options Options) (Program, error) {
	root, err := linkToGo(ctx, folder)
	if err != nil {
		return "", err
	}
	files := overlay{}
	for _, patch := range goPatches {
		patch.Files = filepath.Join(root, "src", patch.Files)
		if err := files.apply(patch); err != nil {
			return "", fmt.Errorf("%w; clockwork/patches.go must be brought up to %s", err, runtime.Version())
		}
	}
	files[filepath.Join(root, "src/runtime/zclockwork.go")] = runtimeFile
	for _, patch := range options.Patches {
		err = errors.Join(err, files.apply(patch))
	}
	for _, folder := range options.Yielding {
		err = errors.Join(err, files.addYieldsBelow(folder))
	}
	list, program := filepath.Join(folder, "overlay.json"), filepath.Join(folder, "clockwork.exe")
	err = errors.Join(err, files.write(list))
	if err != nil {
		return "", err
	}
	build := exec.CommandContext(ctx, "go", "test", "-c", "-trimpath", "-vet=off", "-ldflags=-s", "-overlay", list, "-o", program)
	build.Env = append(os.Environ(), "GOROOT="+root)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return Program(program), nil
}

// linkToGo returns Go's root. One that Go has fetched itself is reached by a link, as no overlay may touch the module cache.
func linkToGo(ctx context.Context, folder string) (string, error) {
	output, err := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOMODCACHE").Output()
	root, modules, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	if err != nil || !strings.HasPrefix(root, modules) {
		return root, err
	}
	link := filepath.Join(folder, "go")
	return link, os.Symlink(root, link)
}

// overlay has the text that the compiler is to see at each path.
type overlay map[string]string

func (o overlay) apply(p Patch) error {
	pattern, _ := filepath.Abs(p.Files)
	paths, _ := filepath.Glob(pattern)
	if err := o.edit(pattern, paths, func(text string) string { return strings.ReplaceAll(text, p.Old, p.New) }); err != nil {
		return fmt.Errorf("looking for %q: %w", p.Old, err)
	}
	return nil
}

// addYieldsBelow walks a folder, so that a package that is added or moved gets its yields too.
func (o overlay) addYieldsBelow(folder string) error {
	var paths []string
	folder, _ = filepath.Abs(folder)
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".go" {
			paths = append(paths, path)
		}
		return err
	})
	return errors.Join(err, o.edit(folder, paths, addYields))
}

// edit passes over tests, and fails if it changes nothing.
func (o overlay) edit(where string, paths []string, change func(text string) string) error {
	unchanged := fmt.Errorf("there is nothing to change in %s", where)
	for _, path := range paths {
		text, known := o[path]
		if !known {
			read, err := os.ReadFile(path)
			text = string(read)
			if err != nil {
				return err
			}
		}
		if changed := change(text); changed != text && !strings.HasSuffix(path, "_test.go") {
			o[path], unchanged = changed, nil
		}
	}
	return unchanged
}

func (o overlay) write(list string) (err error) {
	const mode fs.FileMode = 0o600
	copies := map[string]string{}
	for path, text := range o {
		copies[path] = list + strconv.Itoa(len(copies))
		err = errors.Join(err, os.WriteFile(copies[path], []byte(text), mode))
	}
	text, _ := json.Marshal(map[string]any{"Replace": copies})
	return errors.Join(err, os.WriteFile(list, text, mode))
}

var (
	locking       = regexp.MustCompile(`(?m)^\t+[\w.]+\.R?Lock\(\)$`)
	packageClause = regexp.MustCompile(`(?m)^package \w+$`)
)

func addYields(text string) string {
	if !locking.MatchString(text) {
		return text
	}
	text = packageClause.ReplaceAllString(text, "$0; import "+strconv.Quote(reflect.TypeFor[Machine]().PkgPath()))
	return locking.ReplaceAllString(text, "clockwork.Yield(); $0")
}
