package dev

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	startTime = time.Minute
	stopTime  = 30 * time.Second // more than a server gives its own shutdown
	maxTail   = 16 << 10         // bytes of a game's last words that a page is shown
)

// adminToken is the same for every build, so that an open console outlasts a swap.
var adminToken = rand.Text()

// process is a build that was started. A nil one has already stopped.
type process struct {
	build *build
	url   *url.URL
	cmd   *exec.Cmd
	leash io.Closer // its standard input, at whose end it shuts down
	said  tail
	ended chan struct{}
	err   error // set before ended is closed
}

// printedError is one that the terminal has already shown.
type printedError struct{ error }

func (l *loop) serveArgs(more ...string) []string {
	return slices.Concat([]string{"serve"}, l.Flags, []string{"--addr=127.0.0.1:0", "--trusted-proxy=127.0.0.1"}, more)
}

// start returns once the build serves.
func (l *loop) start(ctx context.Context, b *build) (_ *process, err error) {
	ready := filepath.Join(l.scratch, "ready")
	_ = os.Remove(ready)
	p := &process{build: b, ended: make(chan struct{}), cmd: exec.Command(b.program, l.serveArgs("--dev-url", l.URL, "--dev-file", ready)...)}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = l.Folder, l.Stdout, io.MultiWriter(&p.said, l.Stderr), time.Second
	p.cmd.Env = append(os.Environ(), "ORRERY_DEV_TOKEN="+adminToken, fmt.Sprint("ORRERY_DEV_TERMINAL=", l.Terminal))
	p.leash, err = p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.ended)
		p.err = p.cmd.Wait()
	}()
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	for {
		if text, _ := os.ReadFile(ready); strings.HasSuffix(string(text), "\n") {
			p.url, err = url.Parse(strings.TrimSpace(string(text)))
			if err == nil {
				return p, nil
			}
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-p.ended:
			return nil, p.failure()
		case <-ctx.Done():
			_ = p.cmd.Process.Kill()
			<-p.ended
			return nil, fmt.Errorf("it was not serving after %v", startTime)
		}
	}
}

func (p *process) ending() <-chan struct{} {
	if p == nil {
		return nil
	}
	return p.ended
}

// failure says why a process ended that was not asked to.
func (p *process) failure() error {
	if said := p.said.String(); said != "" {
		return printedError{fmt.Errorf("%s\n%v", said, p.cmd.ProcessState)}
	}
	return fmt.Errorf("it ended without a word: %v", p.cmd.ProcessState)
}

// stop has the game save and exit.
func (p *process) stop() error {
	if p == nil {
		return nil
	}
	_ = p.leash.Close()
	kill := time.AfterFunc(stopTime, func() { _ = p.cmd.Process.Kill() })
	defer kill.Stop()
	<-p.ended
	if p.err != nil {
		return fmt.Errorf("the game did not shut down cleanly, so its last changes may be lost: %w", p.err)
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, more...)
	t.text = t.text[max(0, len(t.text)-maxTail):]
	return len(more), nil
}

// String leaves out the game's ordinary log, which says nothing of a failure, and the line with the console's token.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := slices.DeleteFunc(strings.Split(string(t.text), "\n"), func(line string) bool {
		return strings.Contains(line, " level=INFO ") || strings.Contains(line, `"level":"INFO"`) || strings.Contains(line, adminToken)
	})
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
