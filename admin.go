package orrery

import (
	"cmp"

	"github.com/orrery/orrery/internal/tooling/cli"
)

// Admin is the operator's side of a server.
type Admin struct {
	// Token guards the console at /orrery/admin/, the metrics and the profiles. Without one, [Main] makes one and prints
	// it, and [NewServer] serves none of them.
	Token string
	// OTLP is the URL of an OpenTelemetry collector to send the metrics to over HTTP, such as "http://localhost:4318".
	// By default they are sent nowhere.
	OTLP string
	// NoMetrics turns all counting off. There is then no /metrics, and the console shows no times.
	NoMetrics bool
}

func (a *Admin) applyFlags(flags cli.AdminFlags) {
	a.Token = flags.AdminToken
	a.OTLP = cmp.Or(flags.OTLP, a.OTLP)
	a.NoMetrics = flags.NoMetrics || a.NoMetrics
}
