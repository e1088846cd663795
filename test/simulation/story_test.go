package simulation_test

import (
	"context"
	"encoding/json"
	"fmt"
	"hash"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/cluster/bus"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/simulation/clockwork"
	"github.com/orrery/orrery/test/simulation/network"
)

const stormTime = 8 * time.Second

// story is one seed's run. Only one goroutine runs at a time, so it needs no lock.
type story struct {
	outcome
	began     time.Time
	hash      hash.Hash64
	folder    string    // of the recordings
	calm      bool      // no more faults begin
	troubled  time.Time // when the last fault ends
	ridingOut bool      // The store is away for long, and nothing else is wrong.

	flaws         []flaw
	eagerOperator bool                // The operator is at work during the storm too.
	fickle        bool                // Replays of journals may come out differently.
	replayKills   int                 // How many more servers are to die in a replay.
	replays       map[*sim.World]bool // It says of each world whether it replays a journal.
	disk          *disk               // It is nil unless a lone server keeps its journals in a file.

	game     sim.Game
	rules    *rules.Game
	network  *network.Network
	nats     *network.Host
	operator *clockwork.Machine // for what must go on while a server is stopped
	database *memory.Cluster
	sites    []*site
	servers  map[*clockwork.Machine]*server
	players  []*player

	runs     runs
	commands []*command     // by ID
	stored   map[string]any // where each item is
	heard    map[int32]bool
	// strangers were sent a parcel before they had ever been saved, which comes back if they are not playing.
	strangers map[sim.PlayerID]bool
}

// outcome is what a story's process prints.
type outcome struct {
	Check, Failure string // empty if all is well
	Hash           uint64 // of the trace, and of every byte to or from a client
	Counts         map[string]int
	Trace          []string
}

// tell is the whole life of a story's process.
func tell(t *testing.T, seed uint64, folder string, script func(*story)) {
	cryptotest.SetGlobalRandom(t, seed)
	synctest.Test(t, func(*testing.T) {
		clockwork.Start(seed)
		s := newStory(folder)
		s.open()
		if script == nil {
			script = (*story).storm
		}
		script(s)
		s.note("CALM")
		s.calm = true
		s.rest()
		s.empty()
		s.shutDown()
		s.checkRuns()
		s.checkCommands()
		s.checkReplays()
		s.end()
	})
}

func newStory(folder string) *story {
	s := &story{
		outcome: outcome{Counts: map[string]int{}}, began: time.Now(), hash: fnv.New64a(), folder: folder,
		operator: clockwork.NewMachine(), database: memory.NewCluster(), heard: map[int32]bool{},
		strangers: map[sim.PlayerID]bool{}, replays: map[*sim.World]bool{},
		servers: map[*clockwork.Machine]*server{}, runs: runs{relapses: map[sim.WorldID]int{}, holders: map[sim.PlayerID]*run{}},
	}
	s.network = network.New(s.sent, s.count)
	s.game = newGame(recoveries{s})
	s.rules = must(game.Compile(s.game))
	return s
}

func (s *story) open() {
	s.nats, bus.Dialer = s.network.Add(natsAddress), s
	go network.ServeNATS(s.nats.Listen(natsPort))
	for i := range pick(1, 2, 2, 2, 3, 3) {
		s.sites = append(s.sites, &site{story: s, address: fmt.Sprint("192.0.2.", 1+i)})
	}
	if len(s.sites) == 1 && rand.N(4) > 0 {
		s.disk = &disk{table: store.JournalTable{}}
	}
	for _, site := range s.sites {
		go site.supervise()
	}
	s.await("the servers start", s.unready)
	transports := []client.Transport{client.WebSocket}
	if rand.N(5) == 0 { // QUIC costs as much as all the rest
		transports = append(transports, "", "", client.WebTransport)
	}
	for i := range pick(2, 3, 3, 4) {
		s.players = append(s.players, s.newPlayer(i, pick(transports...)))
	}
	time.Sleep(upTo(time.Second))
}

// sent leaves out what is said to NATS, whose client draws the names of its inboxes before there is a seed.
func (s *story) sent(from, to *network.Host, data []byte) {
	if from != s.nats && to != s.nats {
		_, _ = s.hash.Write(data)
	}
}

// note adds to the trace.
func (s *story) note(format string, args ...any) {
	line := fmt.Sprintf("%8.4f %s", time.Since(s.began).Seconds(), fmt.Sprintf(format, args...))
	_, _ = s.hash.Write([]byte(line))
	s.Trace = append(s.Trace, line)
}

// count notes that something has happened which some seed ought to see.
func (s *story) count(what string) { s.Counts[what]++ }

func (s *story) fail(check, format string, args ...any) {
	s.Check, s.Failure = check, fmt.Sprintf("at %.4f s, %s", time.Since(s.began).Seconds(), fmt.Sprintf(format, args...))
	s.end()
}

// end exits, since the goroutines of crashed servers never do.
func (s *story) end() {
	s.Hash = s.hash.Sum64()
	if !*trace {
		s.Trace = nil
	}
	if err := json.NewEncoder(os.Stdout).Encode(s.outcome); err != nil {
		fmt.Fprintln(os.Stderr, "the outcome could not be written:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pick[T any](from ...T) T { return from[rand.N(len(from))] }

// upTo returns a time that is as likely to be short as long: each tenfold step from a hundredth of most is as common.
func upTo(most time.Duration) time.Duration {
	return most/100 + rand.N(pick(most/10, most-most/100))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
