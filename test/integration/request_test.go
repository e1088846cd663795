package integration_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

type (
	// Ask is a command that has a world make a request: of the world To, or else of the server.
	Ask struct{ To, Text string }
	// Question is a request.
	Question struct{ Text string }
	// Response is its reply.
	Response struct{ Text string }
)

// withRequests has a depot's worlds and its server both answer questions. Each has 3 s.
func withRequests(d *depot) *depot {
	respond := func(by string, q Question) (Response, error) {
		switch q.Text {
		case "refuse":
			return Response{}, errors.New("no")
		case "panic":
			panic("boom")
		case "exit":
			runtime.Goexit()
		case "dawdle":
			time.Sleep(4 * time.Second)
		}
		return Response{by + " says " + q.Text}, nil
	}
	d.rules.Types = append(d.rules.Types, sim.Command[Ask]("ask"), sim.Event[Question]("question"), sim.Event[Response]("response"))
	d.rules.Worlds[0].Handlers = append(d.rules.Worlds[0].Handlers,
		sim.OnCommand(func(w *sim.World, e sim.Entity, ask Ask) error {
			if ask.To == "" {
				sim.Request(w, e, 3*time.Second, Question{ask.Text})
			} else {
				sim.RequestOf(w, worldID(ask.To), e, 3*time.Second, Question{ask.Text})
			}
			return nil
		}),
		sim.OnRequest(func(w *sim.World, q Question) (Response, error) { return respond(w.ID().String(), q) }),
		sim.OnReply(func(_ *sim.World, _ sim.Entity, _ Question, r Response, err error) {
			d.diary.note("reply:", r.Text, fmt.Sprint(err), fmt.Sprint("timeout=", errors.Is(err, sim.ErrTimeout)))
		}))
	d.options.Answerers = []orrery.Answerer{orrery.Answer(func(ctx context.Context, from sim.WorldID, q Question) (Response, error) {
		if q.Text == "wait" {
			<-ctx.Done()
			d.diary.note("answerer:", ctx.Err().Error())
			return Response{}, ctx.Err()
		}
		return respond("the server, to "+from.String()+",", q)
	})}
	return d
}

func TestWorldsRequestGetsOneReplyWhateverComesOfIt(t *testing.T) {
	for ask, want := range map[Ask]string{
		{"", "hi"}:            "the server, to depot/a, says hi <nil>",
		{"", "refuse"}:        " no timeout=false",
		{"", "panic"}:         "the server's log says why timeout=false",
		{"", "exit"}:          "could not be answered; the server's log says why timeout=false",
		{"", "dawdle"}:        "timeout=true",
		{"", "wait"}:          "timeout=true",
		{"depot/b", "hi"}:     "depot/b says hi <nil>",
		{"depot/a", "hi"}:     "depot/a says hi <nil>",
		{"depot", "hi"}:       "depot/0 says hi <nil>",
		{"depot/b", "refuse"}: " no timeout=false",
		{"depot/b", "panic"}:  "the server could not do that timeout=false",
		{"depot/b", "exit"}:   "depot/b ended before it answered timeout=false",
		{"depot/b", "dawdle"}: "timeout=true",
		{"lobby/b", "hi"}:     "no sim.OnRequest",
	} {
		t.Run(fmt.Sprint(ask), func(t *testing.T) {
			inDepot(t, func(t *testing.T, d *depot) {
				ann := withRequests(d).login("", "depot/a")
				d.settle(ann, ask)
				wantFullRate(t, ann, 6)
				wantText(t, d.diary.await(t, "reply:"), want)
				wantEqual(t, "replies", d.diary.count("reply:"), 1)
				wantEqual(t, "a panic is logged", d.log.count("boom") == 1, ask.Text == "panic")
			})
		})
	}
}

func TestRequestThatNothingAnswersFailsWithTheFix(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		withRequests(d).options.Answerers = nil
		d.settle(d.login("", "depot/a"), Ask{})
		wantText(t, d.diary.await(t, "reply:"), "Question", "Options.Answerers")
	})
}

func TestShutdownCancelsAnAnswererAndItsRequestTimesOutAfterTheRestart(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := withRequests(d).login("", "depot/a")
		d.settle(ann, Ask{Text: "wait"})
		next := withRequests(d.restart())
		d.diary.await(t, "answerer:", "canceled")
		wantEqual(t, "replies before the restart", d.diary.count("reply:"), 0)
		next.login(ann.Token(), "depot/a")
		pass(10 * time.Second)
		wantEqual(t, "time-outs", next.diary.count("reply:", "timeout=true"), 1)
	})
}

func TestPausedWorldStillHearsOfAReplyAndOfATimeOut(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		withRequests(w.depot)
		ann := w.enter("depot/a")
		w.wish(ann, Wish{Verb: "pause", Text: "on"})
		w.settle(ann.Client, Ask{Text: "hi"})
		w.settle(ann.Client, Ask{Text: "wait"})
		w.diary.await(t, "reply:", "says hi")
		w.diary.await(t, "reply:", "timeout=true")
	})
}

func TestServerAsksAWorldAndIsToldWhatWentWrong(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		withRequests(d).start()
		ask := func(ctx context.Context, world, text string) string {
			return fmt.Sprint(orrery.Request[Response](ctx, d.server, worldID(world), Question{text}))
		}
		wantText(t, ask(ended(t), "depot/unasked", "hi"), "canceled")
		wantText(t, ask(t.Context(), "depot/a", "hi"), "{depot/a says hi} <nil>")
		wantText(t, ask(t.Context(), "", "hi"), "depot/0 says hi")
		wantText(t, ask(t.Context(), "depot/a", "refuse"), "{} no")
		wantText(t, ask(t.Context(), "depot/a", "panic"), "could not do that")
		wantText(t, ask(t.Context(), "depot/a", "exit"), "ended before it answered")
		wantText(t, ask(t.Context(), "moon/a", "hi"), `"moon"`)
		wantText(t, ask(briefly(t), "depot/b", "dawdle"), "deadline exceeded")
		wantText(t, fmt.Sprint(orrery.Request[Note](t.Context(), d.server, worldID("depot/a"), Question{})), "Response, and not a", "Note")
		d.disk.fail("World")
		wantText(t, ask(t.Context(), "depot/c", "hi"), "depot/c is not running")
		pass(5 * time.Second)
		must(t, d.shutdown())
		wantText(t, ask(t.Context(), "depot/a", "hi"), "shutting down")
		wantEqual(t, "worlds opened for a request that was already cancelled", d.diary.count("unasked"), 0)
	})
}

func TestWrongAnswerersStopTheStart(t *testing.T) {
	fine := orrery.Answer(func(context.Context, sim.WorldID, Rang) (Rang, error) { return Rang{}, nil })
	for want, answerers := range map[string][]orrery.Answerer{
		"has no function":      {orrery.Answer[Rang, Rang](nil)},
		"two answerers":        {fine, fine},
		"not a declared event": {orrery.Answer(func(context.Context, sim.WorldID, Rang) (client.Error, error) { return client.Error{}, nil })},
	} {
		_, err := newServer(t, newYard().game(), orrery.Options{Answerers: answerers})
		wantText(t, fmt.Sprint(err), want)
	}
}
