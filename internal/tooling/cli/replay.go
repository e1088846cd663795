package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/recording"
)

// endOfRecording is greater than any tick that --until accepts.
const endOfRecording = math.MaxUint64

type replayCommand struct {
	File  string `arg:"" help:"A recording, as serve --record makes them."`
	Until string `help:"Stop after this tick, or at the end if it is \"end\", and print the state there as export would." placeholder:"TICK" env:"-"`

	last uint64 // The tick after which to stop.
}

func (c *replayCommand) Validate() error {
	c.last = endOfRecording
	if c.Until == "" || c.Until == "end" {
		return nil
	}
	var err error
	c.last, err = strconv.ParseUint(c.Until, 10, 63)
	if err != nil {
		return fmt.Errorf(`--until takes the number of a tick, or "end", not %q`, c.Until)
	}
	return nil
}

func (c *replayCommand) Run(ctx context.Context, p *Program) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := c.replay(ctx, p, file); err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return nil
}

func (c *replayCommand) replay(ctx context.Context, p *Program, file *os.File) error {
	r, err := recording.NewReplay(p.rules, file, func(note string) {
		_, _ = fmt.Fprintf(p.Stderr, "%s: %s\n", c.File, note)
	})
	if err != nil {
		return err
	}
	if c.last < r.Start {
		return fmt.Errorf("tick %d is not in it: it starts from tick %d", c.last, r.Start)
	}
	began := time.Now()
	err = c.play(ctx, r, file, p.Stderr)
	took := time.Since(began)
	switch {
	case errors.Is(err, recording.ErrDiffers) && r.Tick == c.last:
		// The state that went wrong is the one that the user asked to see.
		return errors.Join(err, printReplayed(p, r))
	case err != nil:
		return err
	case c.last != endOfRecording && r.Tick < c.last:
		return fmt.Errorf("tick %d is not in it: it runs from tick %d to tick %d", c.last, r.Start, r.Tick)
	case c.Until == "":
		return summariseReplay(p.Stdout, r, took)
	default:
		return errors.Join(printReplayed(p, r), summariseReplay(p.Stderr, r, took))
	}
}

// play steps through the recording up to the last tick that was asked for.
func (c *replayCommand) play(ctx context.Context, r *recording.Replay, file *os.File, stderr io.Writer) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	progress := startProgress(stderr, "replaying")
	defer progress.stop()
	seen := map[string]bool{} // The code whose first failure has been printed.
	for r.Tick < c.last {
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted after tick %d", r.Tick)
		}
		err := r.Step()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		for _, failure := range r.Failures {
			if !seen[failure.Code] {
				seen[failure.Code] = true
				_, _ = fmt.Fprintf(stderr, "%s: tick %d: %s\n", c.File, r.Tick, &failure)
			}
		}
		if r.Offset() <= info.Size() {
			progress.set(r.Offset(), info.Size())
		} else {
			// The input is a pipe, or a file that is still growing.
			progress.set(int64(r.Tick-r.Start), 0)
		}
	}
	return nil
}

func printReplayed(p *Program, r *recording.Replay) error {
	entities, characters := r.Contents()
	return export.WriteWorld(p.rules, p.Stdout, r.World.Kind().Name, r.World.Key(), r.World.Header(),
		entities, characters)
}

func summariseReplay(to io.Writer, r *recording.Replay, took time.Duration) error {
	ticks, kind := r.Tick-r.Start, r.World.Kind()
	seconds := float64(ticks) / float64(kind.TickRate)
	_, err := fmt.Fprintf(to,
		"%q matches its recording up to tick %d: %d ticks (%.1f s) in %.3f s, %.0fx real time\n",
		kind.Name+"/"+r.World.Key(), r.Tick, ticks, seconds, took.Seconds(),
		seconds/max(took, time.Microsecond).Seconds())
	return err
}
