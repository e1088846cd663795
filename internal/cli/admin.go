package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"time"
)

// shortToken is the length below which an admin token draws a warning.
const shortToken = 16

// AdminFlags are the flags of serve for its operator.
type AdminFlags struct {
	AdminToken string `help:"Secret that guards the console, the metrics and the profiles. By default one is made and printed." placeholder:"TOKEN"`
	OTLP       string `name:"otlp" help:"OpenTelemetry collector to send the metrics to over HTTP, such as http://localhost:4318." placeholder:"URL"`
	NoMetrics  bool   `help:"Count nothing: serve no /metrics, and show no times in the console."`
}

// settleToken makes a token if none was given, unless orrery dev has made one,
// and returns a function that tells the operator where the console is.
func (f *AdminFlags) settleToken(p *Program, made string, log *slog.Logger) (tell func(ctx context.Context, url string)) {
	given := cmp.Or(f.AdminToken, p.AdminToken)
	f.AdminToken = cmp.Or(given, made, rand.Text())
	return func(ctx context.Context, url string) {
		if url += "/orrery/admin/"; given != "" {
			if log.Info("console", "open", url); len(given) < shortToken {
				log.Warn("the admin token is short enough to guess; use 16 or more random characters")
			}
			return
		}
		line := slog.NewRecord(time.Now(), slog.LevelInfo, "console", 0)
		line.Add("open", url+"#"+f.AdminToken)
		_ = log.Handler().Handle(ctx, line) // whatever the level, since nothing else tells the token
	}
}
