package auth

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"
)

const (
	hookTimeout = 10 * time.Second
	// maxHookCalls limits the calls in progress, including those whose login has timed out.
	maxHookCalls = 4096
	// minRedacted is the length of the shortest token that is removed from a game's reason. A
	// shorter one could well be an ordinary word in it.
	minRedacted = 8
)

// hookVerifier checks tokens with a game's Authenticate. Each call has its own goroutine, because
// game code may ignore its context.
type hookVerifier struct {
	authenticate func(ctx context.Context, token string) (string, error)
	calls        chan struct{} // A semaphore, with one entry for each call in progress.
	lifetime     context.Context
	cancel       context.CancelFunc
}

type hookResult struct {
	subject string
	refusal *Refusal
}

func newHookVerifier(authenticate func(context.Context, string) (string, error)) *hookVerifier {
	h := &hookVerifier{authenticate: authenticate, calls: make(chan struct{}, maxHookCalls)}
	h.lifetime, h.cancel = context.WithCancel(context.Background())
	return h
}

func (h *hookVerifier) close() { h.cancel() }

func (h *hookVerifier) subject(ctx context.Context, token string) (string, *Refusal) {
	select {
	case h.calls <- struct{}{}:
	default:
		cause := fmt.Errorf("%d calls of Authenticate have not returned", maxHookCalls)
		return "", refuseForNow(accountsDown, cause)
	}
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	stop := context.AfterFunc(h.lifetime, cancel)
	defer stop()
	answer := make(chan hookResult, 1)
	go h.call(ctx, token, answer)
	select {
	case v := <-answer:
		return v.subject, v.refusal
	case <-ctx.Done():
		return "", refuseForNow(accountsDown, fmt.Errorf("waiting for Authenticate: %w", ctx.Err()))
	}
}

// call runs Authenticate, and always sends one result.
func (h *hookVerifier) call(ctx context.Context, token string, answer chan<- hookResult) {
	var v *hookResult // This is still nil after a panic or runtime.Goexit.
	defer func() {
		if v == nil {
			text := redactToken(token, fmt.Sprint(recover()))
			cause := fmt.Errorf("a panic in Authenticate: %s\n%s", text, debug.Stack())
			v = &hookResult{refusal: refuseForNow(serverFault, cause)}
		}
		<-h.calls
		answer <- *v
	}()
	subject, err := h.authenticate(ctx, token)
	reason, refused := ReasonIn(err)
	switch {
	case err == nil:
		v = &hookResult{subject: subject}
	case refused && len(token) < minRedacted:
		v = &hookResult{refusal: refuse(shorten(reason))}
	case refused:
		v = &hookResult{refusal: refuse(shorten(redactToken(token, reason)))}
	case ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded):
		cause := errors.New("a time-out in Authenticate: " + redactToken(token, err.Error()))
		v = &hookResult{refusal: refuseForNow(accountsDown, cause)}
	default:
		text := redactToken(token, err.Error())
		cause := fmt.Errorf("an error from Authenticate: %s; %s", text, HowToRefuse)
		v = &hookResult{refusal: refuseForNow(accountsDown, cause)}
	}
}

func redactToken(token, text string) string { return strings.ReplaceAll(text, token, "[token]") }
