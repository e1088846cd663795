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
	minHidden    = 8    // bytes; a shorter token may well be a word of the game's own message
)

// hook calls a game's Authenticate on a goroutine of its own, since it may ignore its context.
type hook struct {
	authenticate func(ctx context.Context, token string) (string, error)
	calls        chan struct{} // one for each in progress
	life         context.Context
	end          context.CancelFunc
}

type verdict struct {
	subject string
	refusal *Refusal
}

func newHook(authenticate func(context.Context, string) (string, error)) *hook {
	h := &hook{authenticate: authenticate, calls: make(chan struct{}, maxHookCalls)}
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

func (h *hook) close() { h.end() }

func (h *hook) subject(ctx context.Context, token string) (string, *Refusal) {
	select {
	case h.calls <- struct{}{}:
	default:
		return "", trouble(accountsDown, fmt.Errorf("%d calls of Authenticate have not returned", maxHookCalls))
	}
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	defer context.AfterFunc(h.life, cancel)()
	answer := make(chan verdict, 1)
	go h.call(ctx, token, answer)
	select {
	case v := <-answer:
		return v.subject, v.refusal
	case <-ctx.Done():
		return "", trouble(accountsDown, fmt.Errorf("waiting for Authenticate: %w", ctx.Err()))
	}
}

func (h *hook) call(ctx context.Context, token string, answer chan<- verdict) {
	var v *verdict // still nil after a panic or runtime.Goexit
	defer func() {
		if v == nil {
			cause := fmt.Errorf("a panic in Authenticate: %s\n%s", hide(token, fmt.Sprint(recover())), debug.Stack())
			v = &verdict{refusal: trouble(serverFault, cause)}
		}
		<-h.calls
		answer <- *v
	}()
	subject, err := h.authenticate(ctx, token)
	reason, refused := ReasonIn(err)
	switch {
	case err == nil:
		v = &verdict{subject: subject}
	case refused && len(token) < minHidden:
		v = &verdict{refusal: refuse(shorten(reason))}
	case refused:
		v = &verdict{refusal: refuse(shorten(hide(token, reason)))}
	case ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded):
		v = &verdict{refusal: trouble(accountsDown, errors.New("a time-out in Authenticate: "+hide(token, err.Error())))}
	default:
		cause := fmt.Errorf("an error from Authenticate: %s; %s", hide(token, err.Error()), HowToRefuse)
		v = &verdict{refusal: trouble(accountsDown, cause)}
	}
}

func hide(token, text string) string { return strings.ReplaceAll(text, token, "[token]") }
