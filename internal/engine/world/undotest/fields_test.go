package undotest

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/world"
)

// fieldsOfAWorld says of every field of world.World, and of the state that it holds, whether a
// checkpoint has it. The others are given by the Config, rebuilt from the rest, or empty between ticks.
var fieldsOfAWorld = map[string]struct{ checkpointed, others string }{
	"world.World": {
		"instance tick date paused operatorPause lastPost retained table columns random timers roster " +
			"quarantine saves sectors absent predicting nestedAudiences frames indexes",
		"hot game config nameHash awaitsSeats rand grid children scratch changes digest " +
			"running askedForPlayers command events chain closing out wokenChildren",
	},
	"world.operatorPause": {"on stepping stepsLeft", ""},
	"world.timers":        {"lastID byEntity", "byID byTicks byDate onChange lastEngineID engineIDTick"},
	"world.timer":         {"id entity dated due value retryAt", "queueIndex entityIndex"},
	"world.roster":        {"first", "last queuedByLeader bySeat byID byEntity departures"},
	"world.player": {
		"next seat id account entity spectator connected clientMayBeAhead views version split " +
			"ownArea watchedArea pendingTravels",
		"prev slot leaving",
	},
	"world.splitCharacter": {"pieces weightLeft changed", ""},
	"world.pastView":       {"View since", ""},
	"world.quarantine":     {"blockers cooldowns", "items byEvent counts"},
	"world.absentees":      {"departed departedEarlier", "removals"},
	"world.saveState":      {"dirty next urgent hasJoin early last lookedAt stalled", ""},
	"world.earlySaves":     {"waiting paidOffAt", ""},
	"world.moment":         {"tick date", ""},
	"world.staleRows":      {"queue", "due"},
	"world.staleRow":       {"key due", ""},
	"world.rowKey":         {"RowKey owner", ""},
	"world.dirtyTracker":   {"watch movement lists marked rows dirtyRows stale", "markLog recentMoves"},
	"world.sentSave":       {"number tick date flush paused inFlight mayBeIdle idleMillis", ""},
	"world.sectors": {
		"states ready idle awaitedSave postponed quarantined sleepers watchers",
		"radius saves loads slotBuffer",
	},
	"world.sectorState": {"wantedBy distance idleSince awake generated opened", ""},
	"world.readySector": {"SectorContents loaded", ""},
	"world.idleSector":  {"Sector since", ""},
	"world.sleepers":    {"firstNew exceptions", ""},
	"world.target":      {"Entity Timer", ""},
	"world.namedIndex":  {"Index", "name"}, // Only motion's index has state, which is its history.
	"frame.Builder":     {"published past", "packer table watches frame restored Stale due"},
	"frame.publication": {"period", "id origin"},
	"frame.past":        {"ended", "depth dropped"},
	"frame.period":      {"Exposure since previous", "until"},
	"frame.Exposure":    {"Place Groups Owner", "Away"},
}

func TestEveryFieldOfAWorldIsCheckpointedOrKnownNotToBe(t *testing.T) {
	seen := map[string]bool{}
	var check func(goType reflect.Type)
	check = func(goType reflect.Type) {
		for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, goType.Kind()) {
			goType = goType.Elem()
		}
		name := goType.String()
		isOurs := strings.HasPrefix(name, "world.") || strings.HasPrefix(name, "frame.")
		if goType.Kind() != reflect.Struct || !isOurs || seen[name] {
			return
		}
		seen[name] = true
		checkpointed := strings.Fields(fieldsOfAWorld[name].checkpointed)
		listed := slices.Concat(checkpointed, strings.Fields(fieldsOfAWorld[name].others))
		for field := range goType.Fields() {
			if !slices.Contains(listed, field.Name) {
				t.Errorf("%s.%s is new. If a later tick can depend on it, add it to checkpoint.go and restore.go. "+
					"Either way, list it in fieldsOfAWorld.", name, field.Name)
			}
			if slices.Contains(checkpointed, field.Name) {
				check(field.Type)
			}
		}
		if len(listed) > goType.NumField() {
			t.Errorf("fieldsOfAWorld lists a field that %s no longer has", name)
		}
	}
	check(reflect.TypeFor[world.World]())
	if len(seen) < len(fieldsOfAWorld) {
		t.Errorf("fieldsOfAWorld lists %d types, and a world has only %d", len(fieldsOfAWorld), len(seen))
	}
}
