package scaffold

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/orrery/orrery/internal/tooling/command"
	"github.com/orrery/orrery/internal/tooling/dev"
)

// Engine says where a game takes the engine from. Exactly one field is set.
type Engine struct {
	Checkout string // The absolute path of a local checkout.
	Version  string // A version in the form that go get takes.
}

var engineModule = regexp.MustCompile(`(?m)^module\s+` + regexp.QuoteMeta(command.Engine) + `\s*$`)

// Checkout returns the engine that is in a folder.
func Checkout(folder string) (Engine, error) {
	absolute, err := filepath.Abs(folder)
	text, _ := os.ReadFile(filepath.Join(absolute, "go.mod"))
	if err != nil || !engineModule.Match(text) {
		return Engine{}, fmt.Errorf("%s is not a checkout of the engine; "+
			"name the folder that has the go.mod of %s", folder, command.Engine)
	}
	return Engine{Checkout: absolute}, nil
}

// Matching returns the engine that this build of the tool came with, because the starter is written
// for that one. A tool that was not fetched as a module uses the checkout that it is run in, if
// there is one.
func Matching(tool debug.Module, workingFolder string) Engine {
	if tool.Replace != nil {
		tool = *tool.Replace
	}
	for dir := workingFolder; tool.Sum == "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if engine, err := Checkout(dir); err == nil {
			return engine
		}
	}
	if strings.HasPrefix(tool.Version, "v") && !strings.HasSuffix(tool.Version, "+dirty") {
		return Engine{Version: tool.Version}
	}
	return Engine{Version: "latest"}
}

// writeModuleFiles writes a game's go.mod and go.sum. It fetches only what the game, its tests and
// the tool are built from. (go mod tidy would also fetch the test dependencies of the engine's
// libraries.)
func (e Engine) writeModuleFiles(ctx context.Context, folder, module string) error {
	if _, err := runGo(ctx, folder, "mod", "init", module); err != nil {
		return err
	}
	found := struct{ Dir, Version string }{e.Checkout, "v0.0.0"}
	edit := []string{"mod", "edit", "-go=1.26.0", "-tool=" + command.Engine + "/cmd/orrery"}
	if e.Checkout != "" {
		edit = append(edit, "-replace="+command.Engine+"="+e.Checkout)
	} else {
		// Even when it fails, this command prints JSON, with the error in it.
		answer, err := runGo(ctx, folder, "mod", "download", "-json", command.Engine+"@"+e.Version)
		if err != nil {
			failure := struct{ Error string }{err.Error()}
			_ = json.Unmarshal(answer, &failure)
			return fmt.Errorf("the engine could not be fetched: %s\nto use a local checkout of "+
				"it, add --engine PATH", failure.Error)
		}
		if err := json.Unmarshal(answer, &found); err != nil {
			return err
		}
	}
	// Copying the engine's checksums saves a look-up for each library.
	sums, err := os.ReadFile(filepath.Join(found.Dir, "go.sum"))
	if err := errors.Join(err, os.WriteFile(filepath.Join(folder, "go.sum"), sums, 0o666)); err != nil {
		return err
	}
	edit = append(edit, "-require="+command.Engine+"@"+found.Version)
	if _, err := runGo(ctx, folder, edit...); err != nil {
		return err
	}
	return addDependencies(ctx, folder)
}

// addDependencies adds the libraries that a game needs to its go.mod. Each operating system
// imports different ones, and the game should build for all of them.
func addDependencies(ctx context.Context, folder string) error {
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := dev.Go(ctx, folder, "list", "-mod=mod", "-deps", "-test", ".")
		tool := dev.Go(ctx, folder, "list", "-mod=mod", "-deps", "tool")
		for _, cmd := range []*exec.Cmd{list, tool} {
			if _, err := output(cmd, "GOOS="+system); err != nil {
				return err
			}
		}
	}
	return nil
}

func runGo(ctx context.Context, folder string, args ...string) ([]byte, error) {
	return output(dev.Go(ctx, folder, args...))
}

// output runs a go command and returns what it prints. It ignores any go.work above the game, which
// would not list the game yet.
func output(cmd *exec.Cmd, env ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Env = append(append(os.Environ(), "GOWORK=off"), env...)
	cmd.Stderr = &stderr
	answer, err := cmd.Output()
	if err != nil {
		return answer, dev.Failure(err, stderr.String())
	}
	return answer, nil
}
