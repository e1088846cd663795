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
	hookTimeout  = 10 * time.Second
	maxHookCalls = 4096 // at once, with those that have outlived their login
	minRedacted  = 8    // bytes; a shorter token may well be a word of the game's own message
)

// hookVerifier calls a game's Authenticate on a goroutine of its own, since it may ignore its context.
type hookVerifier struct {
	authenticate func(ctx context.Context, token string) (string, error)
	calls        chan struct{} // one for each in progress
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
		return "", refuseForNow(accountsDown, fmt.Errorf("%d calls of Authenticate have not returned", maxHookCalls))
	}
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	defer context.AfterFunc(h.lifetime, cancel)()
	answer := make(chan hookResult, 1)
	go h.call(ctx, token, answer)
	select {
	case v := <-answer:
		return v.subject, v.refusal
	case <-ctx.Done():
		return "", refuseForNow(accountsDown, fmt.Errorf("waiting for Authenticate: %w", ctx.Err()))
	}
}

func (h *hookVerifier) call(ctx context.Context, token string, answer chan<- hookResult) {
	var v *hookResult // still nil after a panic or runtime.Goexit
	defer func() {
		if v == nil {
			cause := fmt.Errorf("a panic in Authenticate: %s\n%s", redactToken(token, fmt.Sprint(recover())), debug.Stack())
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
		v = &hookResult{refusal: refuseForNow(accountsDown, errors.New("a time-out in Authenticate: "+redactToken(token, err.Error())))}
	default:
		cause := fmt.Errorf("an error from Authenticate: %s; %s", redactToken(token, err.Error()), HowToRefuse)
		v = &hookResult{refusal: refuseForNow(accountsDown, cause)}
	}
}

func redactToken(token, text string) string { return strings.ReplaceAll(text, token, "[token]") }
