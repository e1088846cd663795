package cli

import (
	"context"
	"io"
	"log/slog"
	"strings"
)

// textHandler is slog's, but prints a stack under its line, where a person can read it.
type textHandler struct {
	slog.Handler
	out io.Writer
}

func newTextHandler(out io.Writer) slog.Handler {
	return textHandler{slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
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
			_, err = io.WriteString(h.out, "\t"+strings.ReplaceAll(strings.TrimSpace(a.Value.String()), "\n", "\n\t")+"\n")
		}
		return true
	})
	return err
}
