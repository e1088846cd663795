package rules

import (
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Trigger says when a handler runs.
type Trigger string

// Each trigger is named after the function of package sim that makes its handlers.
const (
	OnStart        Trigger = "OnStart"
	OnAdmit        Trigger = "OnAdmit"
	OnCreate       Trigger = "OnCreate"
	OnPost         Trigger = "OnPost"
	OnReturn       Trigger = "OnReturn"
	OnSector       Trigger = "OnSector"
	OnSpectate     Trigger = "OnSpectate"
	OnTravelFailed Trigger = "OnTravelFailed"
	OnRequest      Trigger = "OnRequest"
	OnReply        Trigger = "OnReply"
	OnJoin         Trigger = "OnJoin"
	OnLeave        Trigger = "OnLeave"
	OnCommand      Trigger = "OnCommand"
	OnEvent        Trigger = "OnEvent"
	OnTimer        Trigger = "OnTimer"
)

// Handler is one of a game's handlers or systems. Its fields must stay unexported, because the
// public sim.Handler is defined as this struct.
type Handler struct {
	_ [0]func() // Handlers hold functions, so the compiler should refuse to compare them.

	trigger Trigger      // A system has no trigger.
	goType  reflect.Type // goType is the command or event that it handles, if its trigger has one.
	reply   reflect.Type
	between []reflect.Type // The components that a handler of contacts asks for.
	name    string
	adapter any

	// These are set when the handler is added to a kind.
	label     string
	plainCall *tick.Call
	plainHash uint64
}

// NewHandler describes the game's function fn. The adapter is the function through which a world
// calls it. This package only carries the adapter, and so need not import package world: use
// world.Handle, which gives it its type. A nil fn gives an empty Handler, which AddKind refuses.
func NewHandler(trigger Trigger, goType reflect.Type, fn, adapter any) Handler {
	code := reflect.ValueOf(fn)
	if code.IsNil() {
		return Handler{}
	}
	fullName := runtime.FuncForPC(code.Pointer()).Name()
	name := methodValueSyntax.Replace(fullName[strings.LastIndex(fullName, "/")+1:])
	return Handler{trigger: trigger, goType: goType, name: name, adapter: adapter}
}

// methodValueSyntax turns Go's name for a method value, delve.(*Level).furnish-fm, into delve.Level.furnish.
var methodValueSyntax = strings.NewReplacer("(*", "", ")", "", "-fm", "")

// closureName matches the names that Go makes up for function literals, such as delve.init.func40.
var closureName = regexp.MustCompile(`\.func\d+(\.|$)`)

// WithReply returns an OnRequest or OnReply handler with the type of its reply filled in.
func WithReply(h Handler, reply reflect.Type) Handler {
	h.reply = reply
	return h
}

// WithContact returns a handler of contacts with the components filled in that it asks for.
func WithContact(h Handler, sensor, body reflect.Type) Handler {
	h.between = []reflect.Type{sensor, body}
	return h
}

// Contact returns the components that WithContact was given, if it was called.
func (h *Handler) Contact() (sensor, body reflect.Type, given bool) {
	if h.between == nil {
		return nil, nil, false
	}
	return h.between[0], h.between[1], true
}

// Adapter returns the adapter that NewHandler was given.
func (h *Handler) Adapter() any { return h.adapter }

// Reply returns the type that WithReply was given, or nil.
func (h *Handler) Reply() reflect.Type { return h.reply }

// Name returns the name of the game's function, or the label if that is a function literal.
func (h *Handler) Name() string { return h.name }

// Label tells the handler from the kind's other handlers and systems, in logs and in the quarantine.
func (h *Handler) Label() string { return h.label }

// PlainCall returns the call that has only the handler's label. It is shared, so that running a
// system allocates nothing, and must not be changed.
func (h *Handler) PlainCall() *tick.Call { return h.plainCall }

// PlainHash returns the HashCall of PlainCall.
func (h *Handler) PlainHash() uint64 { return h.plainHash }

// HashCall returns the number by which a crash report names a call.
func HashCall(call *tick.Call) uint64 {
	hash := xxh3.HashStringSeed(call.Code, call.Entity<<32+uint64(call.Timer))
	hash = xxh3.HashStringSeed(call.Player, hash)
	return xxh3.HashStringSeed(call.Detail, hash)
}

// describe names a system by its function, and a handler by what it handles and its function. It
// leaves out the made-up name of a handler that is a function literal.
func (h *Handler) describe() string {
	what := string(h.trigger)
	if h.goType != nil {
		what += "[" + h.goType.String() + "]"
	}
	switch {
	case what == "":
		return h.name
	case closureName.MatchString(h.name):
		return what
	}
	return what + " " + h.name
}

// labeller gives unique labels to one kind's handlers and systems. It counts the uses of each description.
type labeller map[string]int

func (seen labeller) label(h *Handler) {
	description := h.describe()
	seen[description]++
	h.label = description
	if count := seen[description]; count > 1 {
		h.label = fmt.Sprint(description, " #", count)
	}
	if closureName.MatchString(h.name) {
		h.name = h.label
	}
	h.plainCall = &tick.Call{Code: h.label}
	h.plainHash = HashCall(h.plainCall)
}
