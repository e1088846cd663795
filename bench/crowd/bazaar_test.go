//go:build unix

package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/space"
)

// audit has the database itself note each save that does not come from the node that has the world, or out of turn.
const audit = `
CREATE TABLE trespasses (world bytea, writer text);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	IF NEW.serial <> OLD.serial + 1 OR NOT EXISTS (SELECT FROM claims JOIN nodes ON node = nodes.id
			WHERE kind = NEW.kind AND key = NEW.key AND tag = current_setting('application_name')) THEN
		INSERT INTO trespasses VALUES (NEW.key, current_setting('application_name'));
	END IF;
	RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT OR UPDATE ON worlds FOR EACH ROW EXECUTE FUNCTION audit();`

// bazaar is the market on three nodes, with shoppers who never stop trading and roaming.
type bazaar struct {
	*fleet
	t        *testing.T
	shoppers []*shopper
	closing  atomic.Bool
	visits   sync.WaitGroup
	last     saved
}

type shopper struct {
	*client.Client
	answered, unsure    atomic.Int32 // the trades that the save must hold, and those that it may
	rollbacks, journeys atomic.Int32
}

func newBazaar(t *testing.T) *bazaar {
	t.Parallel()
	b := &bazaar{fleet: newFleet(t, []string{"CROWD_SCENE=market"}), t: t}
	b.grow(3)
	_, err := b.db.Exec(t.Context(), audit)
	b.must(err)
	t.Cleanup(b.visits.Wait)
	scene, err := sceneNamed("market", "1")
	b.must(err)
	for i := range customers {
		s, random := &shopper{}, rand.New(rand.NewPCG(*seed, uint64(i)))
		b.await("a node to take a shopper", func() bool { // on a busy machine, one may have lost its lease
			s.Client, err = client.Connect(t.Context(), scene.market(), b.nodes[i%3].url(), client.Options{Transport: client.WebSocket})
			refusal, refused := errors.AsType[*client.Error](err)
			return !refused || refusal.Code != "busy"
		})
		b.must(err)
		t.Cleanup(s.Close)
		b.shoppers = append(b.shoppers, s)
		b.visits.Go(func() { b.shop(s, random) })
	}
	b.await("every market to be saved", func() bool { return b.count(`SELECT count(*) FROM worlds`) == markets })
	return b
}

func (b *bazaar) shop(s *shopper, random *rand.Rand) {
	ctx, last := b.t.Context(), s.View()
	err := s.Input(motion.Steering(space.Heading(random.Float64() * 2 * math.Pi)))
	var plain haggler
	for err == nil && !b.closing.Load() {
		command, worth := trades[random.IntN(len(trades))], int32(1)
		if random.IntN(8) == 0 {
			command, worth = Roam{}, 0
		}
		if random.IntN(2) == 0 {
			worth = 0
			err = plain.haggle(ctx, b.t, s.Client)
		} else {
			s.unsure.Add(worth)
			err = s.Command(ctx, command)
		}
		switch codeOf(err) {
		case "lost", "rolledBack":
			err = nil
		case "rejected", "left":
			s.unsure.Add(-worth)
			err = nil
		default:
			if err == nil {
				s.answered.Add(worth)
				s.unsure.Add(-worth)
			}
		}
		if view := s.View(); view.Epoch() != last.Epoch() {
			if view.RolledBack() {
				s.rollbacks.Add(1)
			} else if view.World() != last.World() {
				s.journeys.Add(1)
			}
			last = view
		}
	}
	if err != nil && ctx.Err() == nil {
		b.t.Errorf("%s was stopped: %s %v", s.Player(), codeOf(err), err)
	}
}

// awaitPlay waits until every shopper has had trades saved that they had not yet sent.
func (b *bazaar) awaitPlay() {
	b.t.Helper()
	before := make([]int32, len(b.shoppers))
	for i, s := range b.shoppers {
		before[i] = s.answered.Load()
	}
	for i, s := range b.shoppers {
		b.await(string(s.Player())+" to trade again", func() bool { return s.answered.Load() >= before[i]+3 })
	}
}

// check waits for the cluster to heal, and then holds an export against all that must be so.
func (b *bazaar) check() {
	b.t.Helper()
	b.awaitWhole()
	b.awaitPlay()
	least := make([]int, len(b.shoppers))
	for i, s := range b.shoppers {
		least[i] = int(s.answered.Load())
	}
	now := exportWith(b.t, "--postgres", b.url)
	for serial := range markets * tokensPerMarket {
		if count := now.serials[serial]; count != 1 {
			b.t.Fatalf("token %d is there %d times", serial, count)
		}
	}
	for i, s := range b.shoppers {
		unsure := s.unsure.Load()
		if got, most := now.trades[string(s.Player())], int(unsure+s.answered.Load()); got < least[i] || got > most {
			b.t.Fatalf("%s has %d trades saved, want from %d to %d", s.Player(), got, least[i], most)
		}
	}
	for world, tick := range b.last.ticks {
		if now.ticks[world] < tick {
			b.t.Fatalf("%s was saved at tick %d, and has gone back to %d", world, tick, now.ticks[world])
		}
	}
	b.last = now
	if b.count(`SELECT count(*) FROM trespasses`) != 0 {
		b.t.Fatal("a node has saved a world that was not its own")
	}
}

// close stops the nodes one by one, and returns what the shoppers went through.
func (b *bazaar) close() (total tally) {
	b.closing.Store(true)
	b.visits.Wait()
	for _, p := range b.nodes {
		if status := p.stop(syscall.SIGTERM); status != 0 {
			b.t.Errorf("%s ended with status %d", p.addr, status)
		}
	}
	for _, s := range b.shoppers {
		total.answered += int(s.answered.Load())
		total.lost += int(s.unsure.Load())
		total.rollbacks += int(s.rollbacks.Load())
		total.journeys += int(s.journeys.Load())
	}
	b.t.Logf("%+v", total)
	if total.journeys == 0 || b.count(`SELECT count(*) FROM nodes`) != 0 {
		b.t.Error("nobody travelled, or a node has left its lease behind")
	}
	if log := b.log.String(); strings.Contains(log, "does not follow") || strings.Contains(log, "is not this node's") {
		b.t.Error("a node has tried to write what was not its own while its lease held")
	}
	if strings.Contains(b.log.String(), "cannot be replayed") {
		b.t.Error("a world has gone back to its last save")
	}
	return total
}
