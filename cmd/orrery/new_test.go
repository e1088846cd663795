package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/tooling/command"
)

const release = "v0.1.0"

// shell runs programs in a folder, with further variables.
type shell struct {
	t      *testing.T
	folder string
	env    []string
}

func (s shell) in(folder string) shell { return shell{s.t, folder, s.env} }

func (s shell) with(env ...string) shell { return shell{s.t, s.folder, slices.Concat(s.env, env)} }

func (s shell) run(program string, args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.folder, append(os.Environ(), s.env...)
	said, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, said)
	}
	return strings.TrimSpace(string(said))
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

// publish makes a git repository with one release, of the checkout as it is now.
func publish(t *testing.T) (repository string) {
	repository = t.TempDir()
	git := shell{t, "../..", []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}
	git.in(repository).run("git", "init", "--bare")
	git = git.with("GIT_DIR="+repository, "GIT_WORK_TREE=.", "GIT_INDEX_FILE="+filepath.Join(repository, "index"))
	git.run("git", "add", "--all")
	git.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Release")
	git.run("git", "tag", release)
	return repository
}

// zipProxy makes a module proxy in a folder, which has that release.
func zipProxy(t *testing.T, repository string) (url string) {
	proxy := t.TempDir()
	versions := filepath.Join(proxy, command.Engine, "@v")
	check(t, os.MkdirAll(versions, 0o777))
	git := shell{t: t, folder: repository}
	archive := []string{"archive", "--prefix", command.Engine + "@" + release + "/", "--output", filepath.Join(versions, release+".zip"), release}
	for file := range strings.Lines(git.run("git", "ls-tree", "-r", "--name-only", release)) {
		if module, nested := strings.CutSuffix(strings.TrimSpace(file), "/go.mod"); nested { // a proxy leaves those out
			archive = append(archive, ":!"+module)
		}
	}
	git.run("git", archive...)
	for name, text := range map[string]string{
		"list": release, release + ".info": `{"Version":"` + release + `"}`, release + ".mod": git.run("git", "show", release+":go.mod"),
	} {
		check(t, os.WriteFile(filepath.Join(versions, name), []byte(text+"\n"), 0o666))
	}
	return fileURL(proxy)
}

// libraries is a GOPROXY of this machine's module cache, and then its own proxies for what that lacks.
func libraries(t *testing.T) string {
	here := shell{t: t}
	proxies := strings.FieldsFunc(here.run("go", "env", "GOPROXY"), func(r rune) bool { return r == ',' || r == '|' })
	proxies = slices.DeleteFunc(proxies, func(p string) bool { return p == "direct" || p == "off" })
	return strings.Join(slices.Insert(proxies, 0, fileURL(filepath.Join(here.run("go", "env", "GOMODCACHE"), "cache", "download"))), ",")
}

func TestNewGameWorksWithAnEngineThatWasFetched(t *testing.T) {
	needProgram(t, "git")
	repository, cache := publish(t), t.TempDir()
	// The made-up release stays out of the real module cache. With -trimpath the build cache still serves.
	user := shell{t: t}.with("GOMODCACHE="+cache, "GOFLAGS=-modcacherw -trimpath", "GOSUMDB=off", "GOWORK=off", "GIT_ALLOW_PROTOCOL=file")
	for source, env := range map[string][]string{
		"a module zip": {"GOPROXY=" + zipProxy(t, repository) + "," + libraries(t), "GONOPROXY=none"},
		"a git URL": {
			"GOPROXY=" + libraries(t), "GONOPROXY=" + command.Engine, "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url." + fileURL(repository) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + command.Engine,
		},
	} {
		t.Run(source, func(t *testing.T) {
			check(t, os.RemoveAll(filepath.Join(cache, command.Engine+"@"+release)))
			check(t, os.RemoveAll(filepath.Join(cache, "cache", "download", command.Engine)))
			home := shell{t, t.TempDir(), user.with(env...).env}
			home.with("GOBIN="+home.folder).run("go", "install", command.Engine+"/cmd/orrery@"+release)

			said := home.run(filepath.Join(home.folder, "orrery"), "new", "tag")
			if !strings.Contains(said, "cd tag\n\tgo tool orrery dev") {
				t.Errorf("it did not say what to run:\n%s", said)
			}

			game := home.in(filepath.Join(home.folder, "tag")).with("GOPROXY=off", "GONOPROXY=none") // there is no further step
			game.run("go", "test", "./...")
			game.run("go", "run", ".", "serve", "--check", "--data", t.TempDir())
			for want, got := range map[string]string{
				"tag (devel), built with orrery " + release: game.run("go", "run", ".", "--version"),
				"orrery " + release:                         game.run("go", "tool", "orrery", "--version"),
			} {
				if !strings.HasPrefix(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
}

func needProgram(t *testing.T, name string) {
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("*** SKIPPED: ", err)
	}
}
