package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	database      = "orrery.db"
	writeAheadLog = "orrery.db-wal"
	mebibyte      = 1 << 20
)

// sample has the server's metrics, each summed over its labels, and the sizes of its files.
type sample map[string]float64

// column is one thing that is watched.
type column struct {
	title, key string
	unit       float64
	level      bool // whether it must not grow
	// spare is how many more than at the start an emptied server may have, or -1 for any. The store opens its readers
	// when they are first needed.
	spare float64
}

var columns = []column{
	{"RSS MiB", "process_resident_memory_bytes", mebibyte, true, -1},
	{"heap MiB", "go_memstats_heap_alloc_bytes", mebibyte, true, -1},
	{"goroutines", "go_goroutines", 1, true, 8},
	{"files", "process_open_fds", 1, true, 8},
	{"db MiB", database, mebibyte, true, -1},
	{"WAL MiB", writeAheadLog, mebibyte, true, -1},
	{"players", "orrery_players", 1, false, 0},
	{"worlds", "orrery_worlds", 1, false, 0},
	{"entities", "orrery_entities", 1, false, -1},
	{"CPU s", "process_cpu_seconds_total", 1, false, -1},
}

func heading() (line string) {
	for _, c := range columns {
		line += fmt.Sprintf("%11s", c.title)
	}
	return line
}

func (s sample) String() (line string) {
	for _, c := range columns {
		line += fmt.Sprintf("%11s", c.format(s[c.key]))
	}
	return line
}

func (c column) format(value float64) string {
	if c.unit == 1 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.2f", value/c.unit)
}

// tolerance is by how much a median may rise. The number of worlds, which the rest follow, wanders by about that.
const tolerance = 0.1

// judge compares the last third of a run with the middle one. In the first, caches fill and characters are made.
func judge(out io.Writer, samples []sample) (err error) {
	third := len(samples) / 3
	middle, last := samples[len(samples)-2*third:][:third], samples[len(samples)-third:]
	fmt.Fprintf(out, "%-11s%14s%14s\n", "median of", "middle third", "last third")
	for _, c := range columns {
		if !c.level {
			continue
		}
		from, to := median(middle, c.key), median(last, c.key)
		fmt.Fprintf(out, "%-11s%14s%14s\n", c.title, c.format(from), c.format(to))
		if to == 0 {
			err = errors.Join(err, fmt.Errorf("%s was not measured", c.title))
		} else if to > from*(1+tolerance) {
			err = errors.Join(err, fmt.Errorf("%s grew from %s to %s", c.title, c.format(from), c.format(to)))
		}
	}
	return err
}

func median(samples []sample, key string) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s[key]
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// leftBehind finds the leaks that are too slow for judge to see.
func leftBehind(before, after sample) (err error) {
	for _, c := range columns {
		if c.spare >= 0 && after[c.key] > before[c.key]+c.spare {
			err = errors.Join(err, fmt.Errorf("%s: %.0f before anybody came, and %.0f after all had left", c.title, before[c.key], after[c.key]))
		}
	}
	return err
}
