//go:build !linux

package scheduler

import "time"

// alarm exists only on Linux.
type alarm struct{}

func startAlarm() *alarm { return nil }

func (*alarm) set(time.Duration) {}

func (*alarm) stop() {}
