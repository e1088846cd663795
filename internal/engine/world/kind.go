package world

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// The defaults and limits of a kind, as sim.Kind states them.
const (
	defaultTickRate    = 30
	maxTickRate        = 120
	defaultSectorSize  = 256
	defaultViewRadius  = 3
	maxViewRadius      = 8
	defaultGrace       = 30 * time.Second
	defaultLinger      = 10 * time.Second
	defaultRewind      = 400 * time.Millisecond
	defaultMaxEntities = 1 << 21
	longestRewind      = 5 * time.Second
)

// Kind is a sim.Kind with its defaults filled in and its handlers sorted.
type Kind struct {
	Name              string
	TickRate          int
	MaxPlayers        int
	MaxSpectators     int
	MaxEntities       int
	Copies            bool
	PublicInvitations bool
	Grace             time.Duration
	SectorSize        float64
	ViewRadius        int
	SeeAll            bool
	Persistent        bool
	Unsaved           bool
	Large             bool
	Linger            time.Duration
	MaxRewind         time.Duration
	Map               *space.Map
	MapHash           uint64 // 0 for no walls
	Systems           []Handler

	handlers map[occasion][]*Handler
}

// occasion is a trigger with the type that it is for, if it has one.
type occasion struct {
	trigger Trigger
	goType  reflect.Type
}

// AddKind checks a kind of world and makes it part of the rules.
func (r *Rules) AddKind(k Kind, handlers []Handler) error {
	k.TickRate = cmp.Or(k.TickRate, defaultTickRate)
	k.SectorSize = cmp.Or(k.SectorSize, defaultSectorSize)
	k.ViewRadius = cmp.Or(k.ViewRadius, defaultViewRadius)
	k.Linger = cmp.Or(k.Linger, defaultLinger)
	k.Grace = max(0, cmp.Or(k.Grace, defaultGrace))
	k.MaxRewind = max(0, cmp.Or(k.MaxRewind, defaultRewind))
	k.MapHash = k.Map.Hash()
	k.MaxEntities = cmp.Or(k.MaxEntities, defaultMaxEntities)
	k.handlers = map[occasion][]*Handler{}

	var mistakes []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			mistakes = append(mistakes, fmt.Errorf("world %q: %s", k.Name, fmt.Sprintf(format, args...)))
		}
	}
	check(isName(k.Name), "its name must be up to 64 letters, digits and underscores, and start with a letter")
	check(!slices.ContainsFunc(r.Kinds, func(other *Kind) bool { return other.Name == k.Name }), "two kinds have this name; rename one")
	check(k.TickRate >= 1 && k.TickRate <= maxTickRate, "TickRate is %d; use 1 to %d", k.TickRate, maxTickRate)
	check(k.MaxPlayers >= 0, "MaxPlayers is %d; use 0 for no limit", k.MaxPlayers)
	check(k.MaxSpectators >= 0, "MaxSpectators is %d; use 0 for none", k.MaxSpectators)
	check(k.MaxEntities > 0, "MaxEntities is %d; use a positive number, or 0 for the default", k.MaxEntities)
	check(!k.Copies || k.MaxPlayers > 0, "it has Copies but is never full; set MaxPlayers")
	check(k.SectorSize > 0 && !math.IsInf(k.SectorSize, 0), "SectorSize is %v; use a positive number", k.SectorSize)
	check(k.ViewRadius >= 1 && k.ViewRadius <= maxViewRadius, "ViewRadius is %d; use 1 to %d, with a larger SectorSize or SeeAll to see further", k.ViewRadius, maxViewRadius)
	check(k.Linger > 0, "Linger is %v; use a positive time", k.Linger)
	check(k.MaxRewind <= longestRewind, "MaxRewind is %v; use at most %v", k.MaxRewind, longestRewind)
	check(!k.Unsaved || !k.Persistent && !k.Large, "an Unsaved world cannot be Persistent or Large; choose one")
	check(!k.Large || !k.SeeAll, "a Large world cannot be seen whole; remove SeeAll")
	check(!r.Catalogue.Retired[k.Name] || r.names(k.Name), "its name is declared Retired; remove one of the two")
	labels := labeller{}
	for i := range k.Systems {
		check(k.Systems[i].call != nil, "Systems[%d] is nil", i)
		labels.label(&k.Systems[i])
	}
	for i, h := range handlers {
		check(h.call != nil, "Handlers[%d] has no function", i)
		if h.goType != nil {
			role := Event
			if h.trigger == OnCommand {
				role = Command
			}
			err := r.Declares(role, h.goType)
			check(err == nil, "%s(%s): %v", h.trigger, h.name, err)
		}
		if h.reply != nil {
			err := r.Declares(Event, h.reply)
			check(err == nil, "%s(%s): its reply: %v", h.trigger, h.name, err)
		}
		check(h.trigger != OnSector || k.Large, "OnSector(%s) would never run; set Large", h.name)
		at := occasion{h.trigger, h.goType}
		check(h.trigger != OnCommand || k.handlers[at] == nil, "the command %v has two handlers, but only one can answer it", h.goType)
		check(h.trigger != OnRequest || k.handlers[at] == nil, "the request %v has two handlers, but only one can answer it", h.goType)
		labels.label(&h)
		k.handlers[at] = append(k.handlers[at], &h)
	}
	for _, h := range handlers {
		check(h.trigger != OnReply || k.handlers[occasion{OnTimer, h.goType}] == nil, "%v is both a request and a timer's event; give each a type of its own", h.goType)
	}
	r.Kinds = append(r.Kinds, &k)
	return errors.Join(mistakes...)
}

// labeller counts how many of a kind's systems and handlers have each description.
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
	h.plainHash = hashOfCall(h.plainCall)
}

// Kind finds a kind by name. The empty name is the first kind's.
func (r *Rules) Kind(name string) (*Kind, error) {
	var names []string
	for _, k := range r.Kinds {
		if k.Name == name || name == "" {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return nil, fmt.Errorf("there is no kind of world named %q; the game has %s", name, strings.Join(names, ", "))
}

// IsSystem reports whether a label is that of one of the kind's systems.
func (k *Kind) IsSystem(label string) bool {
	return slices.ContainsFunc(k.Systems, func(system Handler) bool { return system.label == label })
}

// TakesPost reports whether worlds of the kind have a handler for posts of a type.
func (k *Kind) TakesPost(goType reflect.Type) bool {
	return k.handlers[occasion{OnPost, goType}] != nil
}

// TakesPosts reports whether worlds of the kind have a handler for any posts, or for their return.
func (k *Kind) TakesPosts() bool {
	for at := range k.handlers {
		if at.trigger == OnPost || at.trigger == OnReturn {
			return true
		}
	}
	return false
}

// Walls is the name under which clients fetch the map, or "" if there are no walls.
func (k *Kind) Walls() string {
	if k.MapHash == 0 {
		return ""
	}
	return fmt.Sprintf("%016x", k.MapHash)
}

// Region returns the walls in one square of the map, counted from the origin, as clients get them.
func (k *Kind) Region(x, y int32) []byte {
	const side = 1024
	left, top := int64(x)*side, int64(y)*side
	return k.Map.RegionJSON(space.Vec{X: float64(left), Y: float64(top)}, space.Vec{X: float64(left + side), Y: float64(top + side)})
}

// Side is the width of a player's view in sectors, or 0 if sectors do not limit it.
func (k *Kind) Side() int {
	if k.SeeAll {
		return 0
	}
	return 2*k.ViewRadius + 1
}
