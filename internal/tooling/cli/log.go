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

// textHandler is slog's, but prints a stack under its line, where a person can read it.
type textHandler struct {
	slog.Handler
	out io.Writer
}

func newTextHandler(out io.Writer, level slog.Level) slog.Handler {
	return textHandler{slog.NewTextHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "stack" {
			return slog.Attr{}
		}
		return a
	}}), out}
}

func (h textHandler) Handle(ctx context.Context, record slog.Record) error {
	err := h.Handler.Handle(ctx, record)
	record.Attrs(func(a slog.Attr) bool {
		if a.Key == "stack" && err == nil {
			_, err = io.WriteString(h.out, "\t"+strings.ReplaceAll(strings.TrimSpace(a.Value.Resolve().String()), "\n", "\n\t")+"\n")
		}
		return true
	})
	return err
}
