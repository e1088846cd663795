// Soak plays Delve for an hour with bots that come and go, and fails if the server's memory, goroutines, files or
// database grow. It prints a sample every half minute, and then its verdict. It needs Linux or macOS.
//
//	go build -o bin/delve ./examples/delve
//	go run ./bench/soak bin/delve
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/orrery/orrery/examples/delve/bot"
	"github.com/orrery/orrery/examples/delve/rules"
)

var (
	length  = flag.Duration("for", time.Hour, "how long to play")
	every   = flag.Duration("every", 30*time.Second, "time between samples")
	players = flag.Int("players", 30, "bots at a time")
	pool    = flag.Int("pool", 90, "guests that they take turns to be, or 0 for a new guest at each visit")
	stay    = flag.Duration("stay", 40*time.Second, "mean length of a visit")
	delve   = flag.String("delve", "examples/delve", "folder of Delve's source, for its maps")
)

func main() {
	flag.Parse()
	if flag.NArg() != 1 || *players < 1 || *pool != 0 && *pool < *players || *stay <= 0 || *every <= 0 || *length < 3**every {
		fmt.Fprintln(os.Stderr, "usage: soak [flags] DELVE, with a pool no smaller than the players, and time for three samples")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := soak(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func soak(program string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	maps, err := rules.LoadMaps(os.DirFS(*delve))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	fmt.Println("The server's data, its log and a heap profile for each sample are in", dir)
	s, err := startServer(ctx, program, dir)
	if err != nil {
		return err
	}
	empty, err := s.sample(ctx, filepath.Join(dir, "empty.pprof"))
	if err != nil {
		return errors.Join(err, s.stop())
	}
	c := newCrowd(rules.Game(maps), leashed(bot.Player(maps)), s.url, *pool, *stay)
	leave := c.play(ctx, *players)
	samples, err := watch(ctx, s, dir)
	leave()
	fmt.Printf("\n%s\n\n", c)
	if err == nil {
		err = errors.Join(c.err(), judge(os.Stdout, samples), s.drain(ctx, empty, filepath.Join(dir, "drained.pprof")))
	}
	return errors.Join(err, s.stop())
}

func watch(ctx context.Context, s *server, dir string) (samples []sample, err error) {
	ticker := time.NewTicker(*every)
	defer ticker.Stop()
	fmt.Printf("%8s%s\n", "time", heading())
	for at := *every; at <= *length; at += *every {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-ticker.C:
		}
		next, err := s.sample(ctx, filepath.Join(dir, fmt.Sprintf("%05.0fs.pprof", at.Seconds())))
		if err != nil {
			return nil, err
		}
		fmt.Printf("%8s%s\n", at, next)
		samples = append(samples, next)
	}
	return samples, nil
}
