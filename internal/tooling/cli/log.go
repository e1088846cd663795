package cli

import (
	"context"
	"io"
	"log/slog"
	"strings"
)

// logFlags say how serve logs, unless the program has a logger of its own.
type logFlags struct {
	LogFormat string     `help:"Format of the log: text, which is the default, or json." enum:"text,json" default:"text" placeholder:"FORMAT"`
	LogLevel  slog.Level `help:"Least level to log: debug, info, warn or error. The default is info." default:"info" placeholder:"LEVEL"`
}

func (f logFlags) logger(p *Program) *slog.Logger {
	switch {
	case p.Log != nil:
		return p.Log
	case f.LogFormat == "json":
		return slog.New(slog.NewJSONHandler(p.Stderr, &slog.HandlerOptions{Level: f.LogLevel}))
	}
	return slog.New(newTextHandler(p.Stderr, f.LogLevel))
}

// textHandler is slog's text handler, except that it prints a stack trace on lines of its own,
// where a person can read it.
type textHandler struct {
	slog.Handler
	out io.Writer
}

func newTextHandler(out io.Writer, level slog.Level) slog.Handler {
	dropStack := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "stack" {
			return slog.Attr{}
		}
		return a
	}
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: dropStack}
	return textHandler{Handler: slog.NewTextHandler(out, options), out: out}
}

func (h textHandler) Handle(ctx context.Context, record slog.Record) error {
	err := h.Handler.Handle(ctx, record)
	record.Attrs(func(a slog.Attr) bool {
		if a.Key == "stack" && err == nil {
			stack := strings.TrimSpace(a.Value.Resolve().String())
			_, err = io.WriteString(h.out, "\t"+strings.ReplaceAll(stack, "\n", "\n\t")+"\n")
		}
		return true
	})
	return err
}
