package client_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

// transcripts is testdata/sessions.json, which every client plays. docs/reference/sessions.md says what each key means.
type transcripts struct {
	Schema              schema.Manifest
	Scenes, Transcripts map[string][]step
}

type step struct {
	Play   string
	Repeat int
	Steps  []step
	Wait   time.Duration // In milliseconds, as all times are.

	Call, Input, Command string
	Patience             time.Duration
	Value                struct{ At, N int32 }
	Length               int

	Dial                *[2]int
	Host, Socket, Bytes string
	Server              map[string]any
	Answer              *[2]uint64

	Hello                             *wire.Hello
	Sent, Answers                     []string
	Messages                          []int32
	SentCount, AckCount, MessageCount *[2]int
	Acked                             uint64
	State, Error                      string
	Dials                             *int
}

type (
	Knob struct{ At int32 }
	Say  struct {
		Text string `orrery:"max=60000"`
	}
)

var scriptGame = sim.Game{
	Name: "script", Worlds: []sim.Kind{{Name: "room"}},
	Types: []sim.Type{
		sim.Input[Lever]("lever"), sim.Input[Knob]("knob"), sim.Command[Add]("add"), sim.Command[Say]("say"), sim.Message[Count]("count"),
	},
}

func TestClientPlaysTheTranscripts(t *testing.T) {
	text, err := os.ReadFile("../testdata/sessions.json")
	must(t, err)
	var file transcripts
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&file))
	rules, err := game.Compile(scriptGame)
	must(t, err)
	file.Schema.Components = rules.Manifest.Components // The client insists on those that every game has.

	for _, name := range slices.Sorted(maps.Keys(file.Transcripts)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newScript(t, &file).play(file.Transcripts[name], "step") })
		})
	}
}

// script is the game and the server of one transcript.
type script struct {
	t        *testing.T
	file     *transcripts
	http     *http.Client
	dials    chan *dialled
	dialled  *dialled
	commands int

	mu       sync.Mutex
	client   *client.Client
	refusal  error
	session  uint64
	hello    wire.Hello
	acked    uint64
	acks     int
	sent     []string
	answers  []string
	messages []int32
}

// dialled is a request for a WebSocket, which waits to hear whether it opens.
type dialled struct {
	host   string
	opens  chan bool
	socket *websocket.Conn
}

func newScript(t *testing.T, file *transcripts) *script {
	pipes := &network{arrivals: make(chan net.Conn, 64), closed: make(chan struct{})}
	s := &script{t: t, file: file, dials: make(chan *dialled, 64)}
	s.http = &http.Client{Transport: &http.Transport{DialContext: pipes.dial, DisableKeepAlives: true}}
	web := &http.Server{Handler: s}
	go func() { _ = web.Serve(pipes) }()
	t.Cleanup(func() {
		if s.client != nil {
			s.client.Close()
		}
		_ = web.Close()
		pass(time.Minute)
	})
	return s
}

func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d := &dialled{host: r.Host, opens: make(chan bool, 1)}
	s.dials <- d
	select {
	case opens := <-d.opens:
		if !opens {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
	case <-s.t.Context().Done():
		return
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		s.t.Error(err)
		return
	}
	socket.SetReadLimit(wire.MaxRequest)
	s.locked(func() { d.socket = socket })
	for {
		_, message, err := socket.Read(context.Background())
		if err != nil {
			_ = socket.CloseNow()
			return
		}
		s.locked(func() { s.read(message) })
	}
}

func (s *script) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *script) read(message []byte) {
	if message[0] == '{' {
		s.hello = wire.Hello{}
		if err := json.Unmarshal(message, &s.hello); err != nil {
			s.t.Error(err)
		}
		s.session = cmp.Or(s.session, s.hello.Session)
		return
	}
	r, err := wire.ReadRequest(message)
	s.acked = r.Ack
	const act = "%s %d %s epoch %d value %x"
	switch {
	case err != nil:
		s.t.Error(err)
	case r.Kind == wire.Ack:
		s.acks++
	case r.Kind == wire.Leave:
		s.sent = append(s.sent, "leave")
	case r.Kind == wire.Input:
		s.sent = append(s.sent, fmt.Sprintf(act, "input", r.Number, s.file.Schema.Inputs[r.Type].Name, r.Epoch, r.Value))
	default:
		s.sent = append(s.sent, fmt.Sprintf(act, "command", r.Number, s.file.Schema.Commands[r.Type].Name, r.Epoch, r.Value))
	}
}

func (s *script) play(steps []step, where string) {
	for i, step := range steps {
		at := fmt.Sprint(where, " ", i+1)
		s.play(s.file.Scenes[step.Play], at+", and in it")
		for range step.Repeat {
			s.play(step.Steps, at+", and in it")
		}
		s.beGame(step)
		s.beServer(step)
		pass(step.Wait * time.Millisecond)
		s.locked(func() { s.check(step) })
		if s.t.Failed() {
			s.t.Fatal("at", at)
		}
	}
}

func (s *script) beGame(step step) {
	switch {
	case step.Call == "connect":
		go s.connect(step.Patience * time.Millisecond)
	case step.Call == "listen":
		client.OnMessage(s.client, func(_ sim.Entity, c Count) {
			s.locked(func() { s.messages = append(s.messages, c.N) })
		})
	case step.Call == "close":
		go s.client.Close()
	case step.Input == "lever":
		must(s.t, s.client.Input(Lever{step.Value.At}))
	case step.Input == "knob":
		must(s.t, s.client.Input(Knob{step.Value.At}))
	case step.Command == "add":
		s.command(Add{step.Value.N})
	case step.Command == "say":
		s.command(Say{strings.Repeat("x", step.Length)})
	}
}

func (s *script) connect(patience time.Duration) {
	options := client.Options{Transport: client.WebSocket, HTTPClient: s.http, Patience: patience}
	c, err := client.Connect(s.t.Context(), scriptGame, "http://game.test", options)
	s.locked(func() { s.client, s.refusal = c, err })
}

func (s *script) command(value any) {
	s.commands++
	number := s.commands
	go func() {
		err := s.client.Command(s.t.Context(), value)
		s.locked(func() { s.answers = append(s.answers, fmt.Sprint(number, " ", outcome(err, " retry"))) })
	}()
}

// outcome returns "ok" or an error's code, which is followed by ifRetry if trying again may help.
func outcome(err error, ifRetry string) string {
	refusal, refused := errors.AsType[*client.Error](err)
	switch {
	case err == nil:
		return "ok"
	case !refused:
		return err.Error()
	case refusal.Retry:
		return refusal.Code + ifRetry
	}
	return refusal.Code
}

func (s *script) beServer(step step) {
	var message []byte
	var err error
	switch {
	case step.Dial != nil:
		s.awaitDial(*step.Dial, step.Host)
	case step.Socket == "drop":
		err = s.dialled.socket.CloseNow()
	case step.Socket != "":
		s.dialled.opens <- step.Socket == "open"
	case step.Server != nil:
		keys := maps.Clone(step.Server)
		if keys["type"] == "welcome" {
			maps.Copy(keys, map[string]any{"protocol": wire.Version, "game": "script", "player": "ann", "schema": &s.file.Schema})
		}
		message, err = json.Marshal(keys)
	case step.Bytes != "":
		message, err = hex.DecodeString(step.Bytes)
	case step.Answer != nil:
		message = wire.NoFrame()
		for number := step.Answer[0]; number <= step.Answer[1]; number++ {
			message = wire.AppendResult(message, number, "", "")
		}
	}
	must(s.t, err)
	if message != nil {
		must(s.t, s.dialled.socket.Write(s.t.Context(), websocket.MessageBinary, message))
	}
}

func (s *script) awaitDial(after [2]int, host string) {
	began := time.Now()
	select {
	case s.dialled = <-s.dials:
		s.wantWithin("the wait for a dial", int(time.Since(began).Milliseconds()), &after)
		wantEqual(s.t, "the host", s.dialled.host, cmp.Or(host, s.dialled.host))
	case <-time.After(time.Minute):
		s.t.Error("no dial came")
	}
}

func (s *script) check(step step) {
	t := s.t
	if want := step.Hello; want != nil {
		got := s.hello
		const form = "protocol %d, session %d, epoch %d, heard %d, commands %d, token %q"
		wantEqual(t, "the hello", fmt.Sprintf(form, got.Protocol, got.Session, got.Epoch, got.Heard, got.Commands, got.Token),
			fmt.Sprintf(form, wire.Version, s.session, want.Epoch, want.Heard, want.Commands, cmp.Or(want.Token, got.Token)))
	}
	slices.Sort(s.answers)
	wantList(s, "sent", &s.sent, step.Sent, step.SentCount)
	wantList(s, "answers", &s.answers, step.Answers, nil)
	wantList(s, "messages", &s.messages, step.Messages, step.MessageCount)
	switch {
	case step.Acked != 0:
		wantEqual(t, "acknowledged", s.acked, step.Acked)
	case step.AckCount != nil:
		s.wantWithin("acks", s.acks, step.AckCount)
		s.acks = 0
	case step.State != "":
		wantEqual(t, "the state", s.client.State().String(), step.State)
	case step.Error != "" && s.client == nil:
		wantEqual(t, "the refusal", outcome(s.refusal, ""), step.Error)
	case step.Error != "":
		wantEqual(t, "the error", outcome(s.client.Err(), ""), step.Error)
	case step.Dials != nil:
		wantEqual(t, "dials", len(s.dials), *step.Dials)
	}
}

// wantList checks a list by its items or by its length, if the step has either, and then empties it.
func wantList[T comparable](s *script, what string, got *[]T, items []T, count *[2]int) {
	switch {
	case items != nil:
		wantEqual(s.t, what, fmt.Sprint(*got), fmt.Sprint(items))
	case count != nil:
		s.wantWithin(what, len(*got), count)
	default:
		return
	}
	*got = nil
}

func (s *script) wantWithin(what string, got int, want *[2]int) {
	if got < want[0] || got > want[1] {
		s.t.Errorf("%s: got %d, want %d to %d", what, got, want[0], want[1])
	}
}
