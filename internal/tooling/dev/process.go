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
	startTimeout = time.Minute
	stopTimeout  = 30 * time.Second // This is longer than a server allows for its own shutdown.
	maxTail      = 16 << 10         // The most bytes of a failed game's output that a page is shown.
)

// adminToken is the same for every build, so that an open console outlasts a swap.
var adminToken = rand.Text()

// process is a build that has been started. A nil *process counts as stopped.
type process struct {
	build  *build
	url    *url.URL
	cmd    *exec.Cmd
	stdin  io.Closer // Closing its standard input makes the game shut down.
	stderr tail
	ended  chan struct{}
	err    error // This is set before ended is closed.
}

// printedError is an error that the terminal has already shown.
type printedError struct{ error }

func (l *loop) serveArgs(more ...string) []string {
	own := []string{"--addr=127.0.0.1:0", "--trusted-proxy=127.0.0.1"}
	return slices.Concat([]string{"serve"}, l.Flags, own, more)
}

// gameEnvironment returns this process's environment, without the variables that would make the game
// serve TLS or order a certificate. The shell may have them for production.
func gameEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		variable = strings.ToUpper(variable) // Windows ignores the case of names.
		return strings.HasPrefix(variable, "ORRERY_DOMAIN=") ||
			strings.HasPrefix(variable, "ORRERY_ACME_") ||
			strings.HasPrefix(variable, "ORRERY_TLS_")
	})
}

// start runs a build, and returns once it is serving.
func (l *loop) start(ctx context.Context, b *build) (_ *process, err error) {
	ready := filepath.Join(l.tempDir, "ready")
	_ = os.Remove(ready)
	args := l.serveArgs("--dev-url", l.URL, "--dev-file", ready)
	p := &process{build: b, ended: make(chan struct{}), cmd: exec.Command(b.program, args...)}
	p.cmd.Dir = l.Folder
	p.cmd.Stdout = l.Stdout
	p.cmd.Stderr = io.MultiWriter(&p.stderr, l.Stderr)
	p.cmd.WaitDelay = time.Second
	p.cmd.Env = append(gameEnvironment(), "ORRERY_DEV_TOKEN="+adminToken,
		fmt.Sprint("ORRERY_DEV_TERMINAL=", l.Terminal))
	p.stdin, err = p.cmd.StdinPipe()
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
	if err := p.awaitURL(ctx, ready); err != nil {
		return nil, err
	}
	return p, nil
}

// awaitURL waits for the game to write its address to a file. It kills a game that takes too
// long.
func (p *process) awaitURL(ctx context.Context, ready string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if text, _ := os.ReadFile(ready); strings.HasSuffix(string(text), "\n") {
			p.url, err = url.Parse(strings.TrimSpace(string(text)))
			if err == nil {
				return nil
			}
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-p.ended:
			return p.failure()
		case <-ctx.Done():
			_ = p.cmd.Process.Kill()
			<-p.ended
			return fmt.Errorf("it was not serving after %v", startTimeout)
		}
	}
}

// done returns a channel that is closed when the process ends. For a nil process it never is.
func (p *process) done() <-chan struct{} {
	if p == nil {
		return nil
	}
	return p.ended
}

// failure says why a process ended without being asked to.
func (p *process) failure() error {
	if output := p.stderr.String(); output != "" {
		return printedError{fmt.Errorf("%s\n%v", output, p.cmd.ProcessState)}
	}
	return fmt.Errorf("it ended without a word: %v", p.cmd.ProcessState)
}

// stop tells the game to save and exit, and kills it if that takes too long.
func (p *process) stop() error {
	if p == nil {
		return nil
	}
	_ = p.stdin.Close()
	kill := time.AfterFunc(stopTimeout, func() { _ = p.cmd.Process.Kill() })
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

// String returns the output without the game's INFO lines, which say nothing about a failure, and
// without the line that shows the console's token.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := slices.DeleteFunc(strings.Split(string(t.text), "\n"), func(line string) bool {
		isInfo := strings.Contains(line, " level=INFO ") || strings.Contains(line, `"level":"INFO"`)
		return isInfo || strings.Contains(line, adminToken)
	})
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
