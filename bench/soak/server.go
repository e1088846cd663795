package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// server is Delve as a process of its own, on loopback.
type server struct {
	command    *exec.Cmd
	dir        string
	url, token string
}

var serving = regexp.MustCompile(`msg=serving .*url=(\S+)\n`)

func startServer(ctx context.Context, program, dir string) (*server, error) {
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s := &server{dir: dir, token: rand.Text()}
	s.command = exec.CommandContext(context.WithoutCancel(ctx), program, "serve", "--addr", "127.0.0.1:0", "--data", dir)
	s.command.Env, s.command.Stderr = append(os.Environ(), "ORRERY_ADMIN_TOKEN="+s.token), log
	if err := s.command.Start(); err != nil {
		return nil, err
	}
	var text []byte
	for range 300 {
		text, err = s.log()
		if err != nil {
			return nil, errors.Join(err, s.stop())
		}
		if found := serving.FindSubmatch(text); found != nil {
			s.url = string(found[1])
			return s, nil
		}
		pause(ctx, 100*time.Millisecond)
	}
	return nil, errors.Join(fmt.Errorf("the server did not start: %s", text), s.stop())
}

func (s *server) log() ([]byte, error) {
	return os.ReadFile(filepath.Join(s.dir, "log"))
}

// stop shuts the server down, which must have been in good health.
func (s *server) stop() error {
	_ = s.command.Process.Signal(os.Interrupt)
	if err := s.command.Wait(); err != nil {
		return fmt.Errorf("the server: %w", err)
	}
	text, err := s.log()
	if err != nil {
		return err
	}
	if count := bytes.Count(text, []byte("level=ERROR")); count > 0 {
		return fmt.Errorf("the server logged %d errors", count)
	}
	return nil
}

func (s *server) get(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// sample has the server collect its garbage, so that its heap is what is live, and keeps the heap's profile in a file.
func (s *server) sample(ctx context.Context, profile string) (sample, error) {
	heap, err := s.get(ctx, "/orrery/admin/pprof/heap?gc=1")
	if err != nil {
		return nil, err
	}
	metrics, err := s.get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	values := sample{}
	for line := range strings.Lines(string(metrics)) {
		if end := strings.IndexAny(line, "{ "); end > 0 && line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if err != nil {
				return nil, fmt.Errorf("the metric %s: %w", line[:end], err)
			}
			values[line[:end]] += value
		}
	}
	for _, name := range []string{database, writeAheadLog} {
		info, err := os.Stat(filepath.Join(s.dir, name))
		if err == nil {
			values[name] = float64(info.Size())
		} else if !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	return values, os.WriteFile(profile, heap, 0o600)
}

// drain waits until the server, which everybody has left, is as it was before they came. That takes a silent
// connection's time-out, its grace, and its world's linger.
func (s *server) drain(ctx context.Context, empty sample, profile string) (err error) {
	for range 24 {
		pause(ctx, 5*time.Second)
		var now sample
		now, err = s.sample(ctx, profile)
		if err != nil {
			return err
		}
		err = leftBehind(empty, now)
		if err == nil {
			fmt.Printf("\n%8s%s\n%8s%s\n%8s%s\n", "", heading(), "before", empty, "after", now)
			return nil
		}
	}
	return err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
