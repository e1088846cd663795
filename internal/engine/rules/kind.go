package rules

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/space"
)

// These are the defaults and limits that sim.Kind documents.
const (
	defaultTickRate    = 30
	maxTickRate        = 120
	defaultSectorSize  = 256
	defaultViewRadius  = 3
	defaultGrace       = 30 * time.Second
	defaultLinger      = 10 * time.Second
	defaultRewind      = 400 * time.Millisecond
	defaultMaxEntities = 1 << 21
	longestRewind      = 5 * time.Second

	// MaxViewRadius is the largest Kind.ViewRadius.
	MaxViewRadius = 8
)

// Kind is a sim.Kind with its defaults filled in and its handlers indexed. See sim.Kind for the fields.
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
	MapHash           uint64 // MapHash is 0 if there are no walls.
	Systems           []Handler

	handlers map[handlerKey][]*Handler
}

type handlerKey struct {
	trigger Trigger
	goType  reflect.Type
}

// Handlers returns the handlers for a trigger and a type, in the order in which they run. goType is
// nil for a trigger that has no command or event, such as OnJoin.
func (k *Kind) Handlers(trigger Trigger, goType reflect.Type) []*Handler {
	return k.handlers[handlerKey{trigger, goType}]
}

// Handles reports whether Handlers would return any.
func (k *Kind) Handles(trigger Trigger, goType reflect.Type) bool {
	return k.Handlers(trigger, goType) != nil
}

// AddKind checks a kind of world and adds it to the game. Its error lists every mistake.
func (g *Game) AddKind(k Kind, handlers []Handler) error {
	k.fillDefaults()
	c := &kindChecker{name: k.Name}
	g.checkSettings(c, &k)
	labels := labeller{}
	for i := range k.Systems {
		c.check(k.Systems[i].adapter != nil, "Systems[%d] is nil", i)
		labels.label(&k.Systems[i])
	}
	k.handlers = map[handlerKey][]*Handler{}
	for i, h := range handlers {
		c.check(h.adapter != nil, "Handlers[%d] has no function", i)
		g.checkHandler(c, &k, &h)
		labels.label(&h)
		key := handlerKey{h.trigger, h.goType}
		k.handlers[key] = append(k.handlers[key], &h)
	}
	// A pending request is kept as a timer, so only its type tells the two apart.
	for _, h := range handlers {
		c.check(h.trigger != OnReply || !k.Handles(OnTimer, h.goType),
			"%v is both a request and a timer's event; give each a type of its own", h.goType)
	}
	g.Kinds = append(g.Kinds, &k)
	return errors.Join(c.mistakes...)
}

func (k *Kind) fillDefaults() {
	k.TickRate = cmp.Or(k.TickRate, defaultTickRate)
	k.SectorSize = cmp.Or(k.SectorSize, defaultSectorSize)
	k.ViewRadius = cmp.Or(k.ViewRadius, defaultViewRadius)
	k.Linger = cmp.Or(k.Linger, defaultLinger)
	k.Grace = max(0, cmp.Or(k.Grace, defaultGrace))
	k.MaxRewind = max(0, cmp.Or(k.MaxRewind, defaultRewind))
	k.MapHash = k.Map.Hash()
	k.MaxEntities = cmp.Or(k.MaxEntities, defaultMaxEntities)
}

// kindChecker collects the mistakes in one kind.
type kindChecker struct {
	name     string
	mistakes []error
}

func (c *kindChecker) check(ok bool, format string, args ...any) {
	if !ok {
		c.mistakes = append(c.mistakes, fmt.Errorf("world %q: %s", c.name, fmt.Sprintf(format, args...)))
	}
}

func (g *Game) checkSettings(c *kindChecker, k *Kind) {
	nameTaken := slices.ContainsFunc(g.Kinds, func(other *Kind) bool { return other.Name == k.Name })
	c.check(isName(k.Name), "its name must be up to 64 letters, digits and underscores, and start with a letter")
	c.check(!nameTaken, "two kinds have this name; rename one")
	c.check(k.TickRate >= 1 && k.TickRate <= maxTickRate, "TickRate is %d; use 1 to %d", k.TickRate, maxTickRate)
	c.check(k.MaxPlayers >= 0, "MaxPlayers is %d; use 0 for no limit", k.MaxPlayers)
	c.check(k.MaxSpectators >= 0, "MaxSpectators is %d; use 0 for none", k.MaxSpectators)
	c.check(k.MaxEntities > 0, "MaxEntities is %d; use a positive number, or 0 for the default", k.MaxEntities)
	c.check(!k.Copies || k.MaxPlayers > 0, "it has Copies but is never full; set MaxPlayers")
	c.check(k.SectorSize > 0 && !math.IsInf(k.SectorSize, 0), "SectorSize is %v; use a positive number", k.SectorSize)
	c.check(k.ViewRadius >= 1 && k.ViewRadius <= MaxViewRadius,
		"ViewRadius is %d; use 1 to %d, with a larger SectorSize or SeeAll to see further", k.ViewRadius, MaxViewRadius)
	c.check(k.Linger > 0, "Linger is %v; use a positive time", k.Linger)
	c.check(k.MaxRewind <= longestRewind, "MaxRewind is %v; use at most %v", k.MaxRewind, longestRewind)
	c.check(!k.Unsaved || !k.Persistent && !k.Large, "an Unsaved world cannot be Persistent or Large; choose one")
	c.check(!k.Large || !k.SeeAll, "a Large world cannot be seen whole; remove SeeAll")
	c.check(!g.Catalogue.Retired[k.Name] || g.hasStoredType(k.Name),
		"its name is declared Retired; remove one of the two")
}

// checkHandler checks a handler against the game's types, and against the handlers that the kind has so far.
func (g *Game) checkHandler(c *kindChecker, k *Kind, h *Handler) {
	if h.goType != nil {
		role := Event
		if h.trigger == OnCommand {
			role = Command
		}
		err := g.Declares(role, h.goType)
		c.check(err == nil, "%s(%s): %v", h.trigger, h.name, err)
	}
	if h.reply != nil {
		err := g.Declares(Event, h.reply)
		c.check(err == nil, "%s(%s): its reply: %v", h.trigger, h.name, err)
	}
	first := !k.Handles(h.trigger, h.goType)
	c.check(h.trigger != OnSector || k.Large, "OnSector(%s) would never run; set Large", h.name)
	c.check(h.trigger != OnCommand || first, "the command %v has two handlers, but only one can answer it", h.goType)
	c.check(h.trigger != OnRequest || first, "the request %v has two handlers, but only one can answer it", h.goType)
}

// IsSystem reports whether a label belongs to one of the kind's systems.
func (k *Kind) IsSystem(label string) bool {
	return slices.ContainsFunc(k.Systems, func(system Handler) bool { return system.label == label })
}

// CodeNames lists the Name of each system in order, and then those of the handlers, sorted. No name
// is listed twice. These are the names that a world gives to its Config.Probe.
func (k *Kind) CodeNames() (names []string) {
	add := func(name string) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, system := range k.Systems {
		add(system.name)
	}
	systems := len(names)
	for _, handlers := range k.handlers {
		for _, h := range handlers {
			add(h.name)
		}
	}
	slices.Sort(names[systems:])
	return names
}

// TakesPost reports whether worlds of the kind have a handler for posts of a type.
func (k *Kind) TakesPost(goType reflect.Type) bool { return k.Handles(OnPost, goType) }

// TakesPosts reports whether worlds of the kind have any OnPost or OnReturn handler.
func (k *Kind) TakesPosts() bool {
	for key := range k.handlers {
		if key.trigger == OnPost || key.trigger == OnReturn {
			return true
		}
	}
	return false
}

// Walls returns the name under which clients fetch the map, or "" if there are no walls.
func (k *Kind) Walls() string {
	if k.MapHash == 0 {
		return ""
	}
	return fmt.Sprintf("%016x", k.MapHash)
}

// Region returns the walls in one square of the map, as the JSON that clients get. x and y count
// squares from the origin.
func (k *Kind) Region(x, y int32) []byte {
	const side = 1024
	left, top := int64(x)*side, int64(y)*side
	from := space.Vec{X: float64(left), Y: float64(top)}
	to := space.Vec{X: float64(left + side), Y: float64(top + side)}
	return k.Map.RegionJSON(from, to)
}

// Side returns the width of a player's view in sectors, or 0 if players see the whole world.
func (k *Kind) Side() int {
	if k.SeeAll {
		return 0
	}
	return 2*k.ViewRadius + 1
}

// RewindUnits is the number of parts into which Kind.Rewind divides a tick.
const RewindUnits = tick.SeenUnits

// Rewind converts a lag to the nearest 1/RewindUnits of a tick, after capping it at MaxRewind. It
// undoes the rounding of World.Lag.
func (k *Kind) Rewind(lag time.Duration) uint64 {
	lag = min(max(lag, 0), k.MaxRewind)
	return uint64((lag*time.Duration(k.TickRate*RewindUnits) + time.Second/2) / time.Second)
}

// RewindTicks returns MaxRewind in whole ticks, rounded up.
func (k *Kind) RewindTicks() uint64 { return (k.Rewind(k.MaxRewind) + RewindUnits - 1) / RewindUnits }
