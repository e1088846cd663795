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

// tokenFile is the file in the data folder where a server keeps an admin token that it generated.
const tokenFile = "admin-token"

// AdminFlags are the flags of serve that concern its operator.
type AdminFlags struct {
	AdminToken string `help:"Secret of 16 or more characters that guards the console, the metrics and the profiles. By default one is made, and kept in the data folder." placeholder:"TOKEN"`
	OTLP       string `name:"otlp" help:"OpenTelemetry collector to send the metrics to over HTTP, such as http://localhost:4318." placeholder:"URL"`
	NoMetrics  bool   `help:"Count nothing: serve no /metrics, and show no times in the console."`
}

// chooseToken sets AdminToken. It reports whether the token is a generated one, because the
// operator gave none.
func (c *serveCommand) chooseToken(p *Program) (made bool) {
	given := cmp.Or(c.AdminToken, p.AdminToken)
	c.AdminToken = cmp.Or(given, c.DevToken, c.savedToken(), rand.Text())
	return given == ""
}

// savedToken returns the token that the last start generated, or "" if there is no usable one.
func (c *serveCommand) savedToken() string {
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

// showConsole tells the operator where the console is. A generated token is shown on a terminal and
// saved in a file that only its owner can read, and never goes to the log. The data folder must
// exist.
func (c *serveCommand) showConsole(p *Program, madeToken bool, url string, log *slog.Logger) {
	url += console.Root
	file := filepath.Join(c.Data, tokenFile)
	switch {
	case !madeToken:
		log.Info("console", "open", url)
		return
	case c.Postgres != "":
		log.Info("console", "open", url, "hint", "set ORRERY_ADMIN_TOKEN to a token of your own")
	default:
		if err := writeSecret(file, c.AdminToken); err != nil {
			log.Warn("the admin token could not be kept; set ORRERY_ADMIN_TOKEN to a token of your own",
				"error", err)
		} else {
			log.Info("console", "open", url, "tokenFile", file)
		}
	}
	if c.DevTerminal || command.IsTerminal(p.Stderr) {
		_, _ = fmt.Fprintf(p.Stderr, "The console is at %s#%s\n", url, c.AdminToken)
	}
}

// writeSecret writes a file that only its owner can read. It removes any old file first, because
// that would keep its permissions.
func writeSecret(file, secret string) error {
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(file, []byte(secret+"\n"), 0o600)
}
