// Package env holds what every part of one server uses. Package core fills it in.
package env

import (
	"context"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/ops/logging"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/server/scheduler"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/repository"
)

// Env has no field that is assigned once its server runs.
type Env struct {
	Game       *rules.Game
	Directory  *players.Directory
	Repository *repository.Repository
	Executor   scheduler.Executor
	Log        *logging.Log
	// Clock is the machine's date.
	Clock func() time.Time
	// Date is what worlds, bans and tokens go by. In a cluster it is the database's clock.
	Date func() time.Time

	// TickDeadline keeps worlds from ticking once another node may have taken them over.
	TickDeadline scheduler.Deadline
	// Outage is active while that has frozen the worlds.
	Outage wait.Outage

	// Serving ends when a shutdown stops the worlds.
	Serving context.Context
	// Saving ends when that shutdown stops waiting for the store.
	Saving context.Context
}

// ShuttingDown reports whether Serving has ended.
func (e *Env) ShuttingDown() bool { return e.Serving.Err() != nil }

// Until polls a condition inside Directory.Do. It reports whether that came true before ctx ended.
func (e *Env) Until(ctx context.Context, condition func() bool) (met bool) {
	for {
		e.Directory.Do(func() { met = condition() })
		if met || !wait.Sleep(ctx, 10*time.Millisecond) {
			return met
		}
	}
}
