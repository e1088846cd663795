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

// Engine is where a game takes the engine from. One field is set.
type Engine struct {
	Checkout string // an absolute path
	Version  string // as go get takes it
}

var engineModule = regexp.MustCompile(`(?m)^module\s+` + regexp.QuoteMeta(command.Engine) + `\s*$`)

// Checkout returns the engine that is in a folder.
func Checkout(folder string) (Engine, error) {
	absolute, err := filepath.Abs(folder)
	if text, _ := os.ReadFile(filepath.Join(absolute, "go.mod")); err != nil || !engineModule.Match(text) {
		return Engine{}, fmt.Errorf("%s is not a checkout of the engine; name the folder that has the go.mod of %s", folder, command.Engine)
	}
	return Engine{Checkout: absolute}, nil
}

// Matching returns the engine that a build of the tool came with, since the starter is written for that one. A tool
// that was not itself fetched as a module takes the checkout that it is run in, if there is one.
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

// require writes a game's go.mod and go.sum. It fetches only what the game, its tests and the tool are built from,
// where go mod tidy would also fetch what the engine's libraries test themselves with.
func (e Engine) require(ctx context.Context, folder, module string) error {
	if _, err := runGo(ctx, folder, "mod", "init", module); err != nil {
		return err
	}
	found := struct{ Dir, Version string }{e.Checkout, "v0.0.0"}
	edit := []string{"mod", "edit", "-go=1.26.0", "-tool=" + command.Engine + "/cmd/orrery"}
	if e.Checkout != "" {
		edit = append(edit, "-replace="+command.Engine+"="+e.Checkout)
	} else {
		// An answer with an error comes as JSON too.
		answer, err := runGo(ctx, folder, "mod", "download", "-json", command.Engine+"@"+e.Version)
		if err != nil {
			failure := struct{ Error string }{err.Error()}
			_ = json.Unmarshal(answer, &failure)
			return fmt.Errorf("the engine could not be fetched: %s\nto use a local checkout of it, add --engine PATH", failure.Error)
		}
		if err := json.Unmarshal(answer, &found); err != nil {
			return err
		}
	}
	sums, err := os.ReadFile(filepath.Join(found.Dir, "go.sum")) // which spares a look-up for each library
	if err := errors.Join(err, os.WriteFile(filepath.Join(folder, "go.sum"), sums, 0o666)); err != nil {
		return err
	}
	if _, err := runGo(ctx, folder, append(edit, "-require="+command.Engine+"@"+found.Version)...); err != nil {
		return err
	}
	// Other systems import other libraries, and the game should build for them too.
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

// output keeps out any workspace above the game, which would not know of it yet.
func output(cmd *exec.Cmd, env ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd.Env, cmd.Stderr = append(append(os.Environ(), "GOWORK=off"), env...), &complaint
	answer, err := cmd.Output()
	if err != nil {
		return answer, dev.Failure(err, complaint.String())
	}
	return answer, nil
}
