package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// maxCallBytes limits the size of a call's body.
const maxCallBytes = 64 << 10

// Refusal is an error that carries its HTTP status. Any other error from a call is sent as a 500.
type Refusal struct {
	Status int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a Refusal with a formatted reason.
func Refuse(status int, format string, args ...any) error {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

// Call turns a function into an HTTP handler. The request's JSON body is decoded into the
// function's argument, which is zero if there is no body. The result is sent as JSON, and an error
// as text.
func Call[In, Out any](do func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := runCall(w, r, do)
		if err != nil {
			writeError(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(append(body, '\n'))
	})
}

// runCall decodes the request, calls do, and returns its result as JSON.
func runCall[In, Out any](
	w http.ResponseWriter, r *http.Request, do func(context.Context, In) (Out, error),
) ([]byte, error) {
	in, err := readCall[In](w, r)
	if err != nil {
		return nil, err
	}
	out, err := do(r.Context(), in)
	if err != nil {
		return nil, err
	}
	return json.Marshal(out)
}

func writeError(w http.ResponseWriter, err error) {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		http.Error(w, refusal.Reason, refusal.Status)
		return
	}
	http.Error(w, err.Error(), http.StatusInternalServerError)
}

func readCall[In any](w http.ResponseWriter, r *http.Request) (in In, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxCallBytes))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&in)
	if _, long := errors.AsType[*http.MaxBytesError](err); long {
		return in, Refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d KiB",
			maxCallBytes>>10)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return in, Refuse(http.StatusBadRequest, "the body is not the JSON that this call takes: %v", err)
	}
	return in, nil
}
