package world

import (
	"reflect"
	"regexp"
	"runtime"
	"strings"

	"github.com/orrery/orrery/internal/engine/ecs"
	"github.com/orrery/orrery/internal/engine/tick"
)

// Role is what a declared type is for.
type Role string

// The roles, by the words that errors use for them.
const (
	Component Role = "component"
	Resource  Role = "resource"
	Input     Role = "input"
	Command   Role = "command"
	Message   Role = "message"
	Event     Role = "event"
	enum      Role = "enum"
	group     Role = "group"
	renamed   Role = "renamed"
	retired   Role = "retired"
	migration Role = "migration"
)

// Trait is a set of options for a declared type. The values are sim.Trait's.
type Trait uint8

// The traits.
const (
	Replicated Trait = 1 << iota
	OwnerOnly
	Transient
	Durable
	ForSpectators
)

// Declaration is one entry in a game's list of types. Its fields are hidden, since sim.Type shares them.
type Declaration struct {
	role    Role
	name    string
	goType  reflect.Type
	traits  Trait
	names   []string
	members []Declaration
	migrate func(old any) []any
}

// Declare gives a struct type a role and a name.
func Declare(role Role, name string, goType reflect.Type, traits Trait) Declaration {
	return Declaration{role: role, name: name, goType: goType, traits: traits}
}

// DeclareEnum names the values of an integer type.
func DeclareEnum(goType reflect.Type, names []string) Declaration {
	return Declaration{role: enum, goType: goType, names: names}
}

// DeclareRenamed says that what was saved under one name now has another.
func DeclareRenamed(former, present string) Declaration {
	return Declaration{role: renamed, name: former, names: []string{present}}
}

// DeclareRetired says that what was saved under a name may be dropped.
func DeclareRetired(name string) Declaration { return Declaration{role: retired, name: name} }

// DeclareMigration says how to convert what was saved under a name. migrate takes a pointer to an old.
func DeclareMigration(name string, old reflect.Type, migrate func(old any) []any) Declaration {
	return Declaration{role: migration, name: name, goType: old, migrate: migrate}
}

// DeclareAll makes one declaration of several.
func DeclareAll(members []Declaration) Declaration { return Declaration{role: group, members: members} }

func flatten(declarations []Declaration) (flat []Declaration) {
	for _, d := range declarations {
		if d.role == group {
			flat = append(flat, flatten(d.members)...)
		} else {
			flat = append(flat, d)
		}
	}
	return flat
}

// Trigger is when a handler runs.
type Trigger string

// The triggers, by the names of the functions that make their handlers.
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

// Call runs game code. What e and value are depends on the trigger.
type Call func(w *World, e ecs.ID, value any) error

// Handler is a system or a handler of a game's. Its fields are hidden, since sim.Handler shares them.
type Handler struct {
	trigger Trigger
	goType  reflect.Type // of the command, event or timer
	name    string
	call    Call
	reply   reflect.Type // of a request's

	// These are set as it is added to a kind.
	label     string     // Tells it from the kind's other systems and handlers, in logs and in the quarantine.
	plainCall *tick.Call // Has the label alone.
	plainHash uint64
}

// Handle wraps the game's function fn, which call invokes. A system has no trigger.
func Handle(trigger Trigger, goType reflect.Type, fn any, call Call) Handler {
	code := reflect.ValueOf(fn)
	if code.IsNil() {
		return Handler{}
	}
	name := runtime.FuncForPC(code.Pointer()).Name()
	return Handler{trigger: trigger, goType: goType, name: plainName.Replace(name[strings.LastIndex(name, "/")+1:]), call: call}
}

// plainName makes rules.Level.furnish of what Go calls a method value, rules.(*Level).furnish-fm.
var plainName = strings.NewReplacer("(*", "", ")", "", "-fm", "")

// closureName matches the names that Go makes up for function literals, such as rules.init.func40.
var closureName = regexp.MustCompile(`\.func\d+(\.|$)`)

// describe names a system by its function, and a handler by what it handles and its function. A function literal has no
// name that would help.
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

// Replying returns the handler of a request, or of its reply, with the reply's type noted.
func Replying(h Handler, reply reflect.Type) Handler {
	h.reply = reply
	return h
}
