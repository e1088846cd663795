package sqlite

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
)

const (
	childDir    = "ORRERY_TEST_STORE"
	childWorlds = 4
)

func nthWorld(i int) tick.WorldID { return tick.WorldID{Kind: "world", Key: fmt.Sprint(i)} }

// serveUntilKilled saves some worlds without a pause, and prints each save that has returned.
func serveUntilKilled(dir string) {
	s, err := Open(dir)
	if err != nil {
		panic(err)
	}
	for i := range childWorlds {
		go func() {
			world, _, err := s.World(context.Background(), nthWorld(i))
			for n := world.Serial + 1; err == nil; n++ {
				err = s.Commit(context.Background(), save(nthWorld(i), n))
				if err == nil {
					fmt.Println(i, n)
				}
			}
			panic(err)
		}()
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // ends with the parent
	os.Exit(1)
}

// child is another process that serves from a folder.
type child struct {
	cmd      *exec.Cmd
	output   *bufio.Reader
	returned [childWorlds]int64
}

func startChild(t *testing.T, dir string) *child {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), childDir+"="+dir), os.Stderr
	_, err := cmd.StdinPipe()
	ok(t, err)
	output, err := cmd.StdoutPipe()
	ok(t, err)
	ok(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return &child{cmd: cmd, output: bufio.NewReader(output)}
}

func (c *child) next() error {
	var world int
	var n int64
	_, err := fmt.Fscanln(c.output, &world, &n)
	if err == nil {
		c.returned[world] = n
	}
	return err
}

func (c *child) await(t *testing.T, saves int) {
	for range saves {
		ok(t, c.next())
	}
}

func (c *child) kill(t *testing.T) {
	ok(t, c.cmd.Process.Kill())
	for err := c.next(); err == nil; {
		err = c.next()
	}
	_ = c.cmd.Wait() // reports the kill
}

func (c *child) wantItsSavesIn(t *testing.T, s *Store) {
	t.Helper()
	for i, returned := range c.returned {
		if got := savedAt(t, s, nthWorld(i)); got < returned {
			t.Fatalf("world %d is at save %d, but save %d had returned", i, got, returned)
		}
	}
	ok(t, s.Close())
}

func TestKillInMidCommitLosesNothingThatReturned(t *testing.T) {
	dir := t.TempDir()
	for round := range 12 {
		c := startChild(t, dir)
		c.await(t, 1+round*round)
		c.kill(t)
		c.wantItsSavesIn(t, openWith(t, OpenReadOnly, dir))
		if round%3 == 0 { // otherwise the next child inherits the log
			c.wantItsSavesIn(t, open(t, dir))
		}
	}
}

func TestAnotherProcessHoldsTheFolderButCanBeBackedUp(t *testing.T) {
	dir := t.TempDir()
	c := startChild(t, dir)
	c.await(t, 1)
	_, err := Open(dir)
	mentions(t, err, dir, "in use")
	for range 5 {
		c.await(t, 20)
		s := openWith(t, OpenReadOnly, dir)
		c.wantItsSavesIn(t, open(t, backupOf(t, s).folder(t)))
		ok(t, s.Close())
	}
}
