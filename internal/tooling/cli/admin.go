package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/tooling/command"
)

// tokenFile is where in the data folder a server keeps an admin token that it has made.
const tokenFile = "admin-token"

// AdminFlags are the flags of serve for its operator.
type AdminFlags struct {
	AdminToken string `help:"Secret of 16 or more characters that guards the console, the metrics and the profiles. By default one is made, and kept in the data folder." placeholder:"TOKEN"`
	OTLP       string `name:"otlp" help:"OpenTelemetry collector to send the metrics to over HTTP, such as http://localhost:4318." placeholder:"URL"`
	NoMetrics  bool   `help:"Count nothing: serve no /metrics, and show no times in the console."`
}

// settleToken sets AdminToken, and reports whether it had to make one because the operator gave none.
func (c *serveCommand) settleToken(p *Program) (made bool) {
	given := cmp.Or(c.AdminToken, p.AdminToken)
	c.AdminToken = cmp.Or(given, c.DevToken, c.keptToken(), rand.Text())
	return given == ""
}

// keptToken returns the token of the last start, or "" if there is none that can be used.
func (c *serveCommand) keptToken() string {
	if c.Postgres != "" {
		return ""
	}
	text, err := os.ReadFile(filepath.Join(c.Data, tokenFile))
	token := strings.TrimSpace(string(text))
	if err != nil || console.CheckToken(token) != nil {
		return ""
	}
	return token
}

// showConsole tells the operator where the console is. A token that was made goes to a terminal and to a file that only
// its owner can read, and never to the log. The server has its data folder by now.
func (c *serveCommand) showConsole(p *Program, madeToken bool, url string, log *slog.Logger) {
	url += console.Root
	switch file := filepath.Join(c.Data, tokenFile); {
	case !madeToken:
		log.Info("console", "open", url)
		return
	case c.Postgres != "":
		log.Info("console", "open", url, "hint", "set ORRERY_ADMIN_TOKEN to a token of your own")
	default:
		if err := writeSecret(file, c.AdminToken); err != nil {
			log.Warn("the admin token could not be kept; set ORRERY_ADMIN_TOKEN to a token of your own", "error", err)
		} else {
			log.Info("console", "open", url, "tokenFile", file)
		}
	}
	if c.DevTerminal || command.IsTerminal(p.Stderr) {
		_, _ = fmt.Fprintf(p.Stderr, "The console is at %s#%s\n", url, c.AdminToken)
	}
}

// writeSecret makes the file anew, since one that exists would keep its permissions.
func writeSecret(file, secret string) error {
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(file, []byte(secret+"\n"), 0o600)
}
