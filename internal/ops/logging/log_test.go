package logging

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// lines is an output that takes a line only when the test does, or has room.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	_, line, _ := strings.Cut(strings.TrimSpace(string(p)), "msg=")
	l <- line
	return len(p), nil
}

func start(room int) (*Log, lines) {
	out := make(lines, room)
	return New(slog.New(slog.NewTextHandler(out, nil))), out
}

func TestRepeatsAreLeftOutForTenSecondsAndThenCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, out := start(100)
		for second := range 11 {
			log.Limited(slog.LevelWarn, "slow", "a", "second", second)
			time.Sleep(time.Second)
		}
		log.Limited(slog.LevelWarn, "slow", "b")
		log.Close(t.Context())
		close(out)
		var got []string
		for line := range out {
			got = append(got, line)
		}
		if want := []string{"slow second=0", "slow second=10 repeats=9", "slow"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestBlockedOutputHoldsUpNobodyAndItsLossesAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, out := start(0)
		log.Limited(slog.LevelWarn, "first", "")
		synctest.Wait()
		for i := range maxQueued + 5 {
			log.Limited(slog.LevelWarn, "next", strconv.Itoa(i))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		log.Close(ctx)
		if first, next := <-out, <-out; first != "first" || next != "next linesLost=5" {
			t.Errorf("got %q and %q, want the second to count 5 lost", first, next)
		}
		for range maxQueued - 1 {
			<-out
		}
	})
}

func TestBurstOfOneLinePushesOutNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, out := start(0)
		for range 2 * maxQueued {
			log.Limited(slog.LevelWarn, "burst", "")
		}
		log.Limited(slog.LevelError, "other", "")
		if first, next := <-out, <-out; first != "burst" || next != "other" {
			t.Errorf("got %q and %q, want the burst and the other line", first, next)
		}
		log.Close(t.Context())
	})
}
