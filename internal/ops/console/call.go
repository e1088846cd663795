package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// maxCall is the most bytes in a call's body.
const maxCall = 64 << 10

// Refusal is an error with its HTTP status. Any other is a 500.
type Refusal struct {
	Status int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse makes a Refusal.
func Refuse(status int, format string, args ...any) error {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

// Call makes a handler of a function. Its argument is the body, as JSON, or zero if there is none. Its result is sent
// as JSON, and its error as text.
func Call[In, Out any](do func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var out Out
		var body []byte
		in, err := readCall[In](w, r)
		if err == nil {
			out, err = do(r.Context(), in)
		}
		if err == nil {
			body, err = json.Marshal(out)
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			http.Error(w, refusal.Reason, refusal.Status)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		} else {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(append(body, '\n'))
		}
	})
}

func readCall[In any](w http.ResponseWriter, r *http.Request) (in In, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxCall))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&in)
	if _, long := errors.AsType[*http.MaxBytesError](err); long {
		return in, Refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d KiB", maxCall>>10)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return in, Refuse(http.StatusBadRequest, "the body is not the JSON that this call takes: %v", err)
	}
	return in, nil
}
