package simulation_test

import (
	"context"
	"errors"
	"slices"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/repository"
	"github.com/orrery/orrery/sim"
)

// The answers of a command, beside the protocol's codes. It is unanswered if its client ended first.
const waiting, ok, unanswered = "", "ok", "unanswered"

// command is all that is known of a deed.
type command struct {
	Deed
	durable  bool
	player   *player
	client   *client.Client
	runs     []*run // that carried it out
	botched  []*run // that began to, if it is one that fails
	receipts int
	answer   string
	reason   string
}

func (p *player) send(deed Deed, durable bool) *command {
	deed.ID = int32(len(p.commands))
	c := &command{Deed: deed, durable: durable, player: p, client: p.client}
	p.commands = append(p.commands, c)
	if deed.Verb == "give" && must(p.database.Store().Character(context.Background(), deed.To)).Version == 0 {
		p.strangers[sim.PlayerID(deed.To)] = true
	}
	p.note("%s sends %v, durable: %v", p.name, deed, durable)
	go func() {
		var value any = deed
		if durable {
			value = DurableDeed(deed)
		}
		c.settle(c.client.Command(context.Background(), value))
	}()
	return c
}

func (c *command) settle(err error) {
	p := c.player
	switch refusal, refused := errors.AsType[*client.Error](err); {
	case err == nil:
		c.answer = ok
	case refused && !errors.Is(err, c.client.Err()):
		c.answer, c.reason = refusal.Code, refusal.Reason
	default:
		c.answer = unanswered
	}
	p.note("%s has the answer to %d: %s", p.name, c.ID, c.answer)
	p.count("answer " + c.answer)
	if c.answer == ok && (len(c.runs) == 0 || c.receipts == 0) {
		p.fail("commands", "%v succeeded, having been carried out %d times, with %d of its messages heard", c.Deed, len(c.runs), c.receipts)
	}
}

func (p *player) receive(receipt Receipt) {
	if receipt.ID == stainID {
		p.fail("undo", "%s has heard a message that failed code sent", p.name)
	}
	c := p.commands[receipt.ID]
	c.receipts++
	if c.receipts > len(c.runs) {
		p.fail("commands", "%s has heard %d messages of %v, which was carried out %d times", p.name, c.receipts, c.Deed, len(c.runs))
	}
}

// did comes before a deed is added to the character's.
func (s *story) did(w *sim.World, player sim.Entity, deed Deed) {
	r, c := s.runOf(w), s.commands[deed.ID]
	s.note("%s carries out %d in tick %d", r, deed.ID, w.Tick())
	for _, id := range sim.Col[Deeds](w).Get(player).IDs.All() {
		if id >= deed.ID && s.commands[id].client == c.client {
			s.fail("commands", "%s carried out %v for a character who had already done %v", r, deed, s.commands[id].Deed)
		}
	}
	if deed.Botch == "" {
		s.count("did " + deed.Verb)
		c.runs = append(c.runs, r)
	} else {
		c.botched = append(c.botched, r)
	}
	s.meetFate(r, gameCall{w.PlayerID(player), c.durable})
}

// checkCommands holds what each client was told against what is in the store at the end.
func (s *story) checkCommands() {
	saved := s.savedDeeds()
	for _, c := range s.commands {
		kept := slices.Contains(saved, c.ID)
		sound := slices.DeleteFunc(slices.Clone(c.runs), func(r *run) bool { return r.spoiled || inTent(r) })
		if len(c.runs) > 1 {
			s.count("command done again")
		}
		switch undone := !kept && len(c.runs) > 0 && !slices.ContainsFunc(c.runs, inTent); {
		case len(sound) > 1:
			s.fail("commands", "%v was carried out by each of %v, and none failed", c.Deed, sound)
		case len(sound) == 1 && !kept:
			s.fail("commands", "%v was carried out by %s, which did not fail, and is not saved", c.Deed, sound[0])
		case undone && c.durable && c.answer == ok:
			s.fail("commands", "%v was durable and succeeded, and is not saved", c.Deed)
		case undone && c.answer == ok && !slices.ContainsFunc(c.runs, func(r *run) bool { return r.mayLose }):
			s.fail("journal", "%v was carried out by %v and succeeded, and is not saved", c.Deed, c.runs)
		case undone:
			s.count("command undone")
		case kept && !slices.Contains([]string{ok, unanswered, "lost", "rolledBack"}, c.answer):
			s.fail("commands", "%v was answered %q, and is saved", c.Deed, c.answer)
		}
		if kept && c.answer == ok && !c.durable && slices.ContainsFunc(c.runs, func(r *run) bool { return r.recovered }) {
			s.count("answered command in a recovered world")
		}
		if c.Botch != "" {
			s.checkBotched(c, kept)
		}
		if c.Verb == "mint" {
			s.checkMinted(c.ID, kept)
		}
	}
}

// inTent reports whether a run is of the kind of world that keeps nothing.
func inTent(r *run) bool { return r.id.Kind == "tent" }

// checkBotched holds that a command which failed was refused with the right words, unless its answer was lost.
func (s *story) checkBotched(c *command, kept bool) {
	want := "the server could not do that"
	if c.Botch == byError {
		want = flawText
	}
	sound := slices.ContainsFunc(c.botched, func(r *run) bool { return !r.spoiled })
	switch {
	case kept:
		s.fail("undo", "%v failed, and is saved", c.Deed)
	case !sound, c.answer == unanswered, c.answer == "lost", c.answer == "rolledBack":
	case c.answer == "left" && slices.ContainsFunc(c.botched, inTent): // The answer was lost with the node's seats.
	case c.answer != "rejected" || c.reason != want:
		s.fail("undo", "%v failed, and was answered %q: %s", c.Deed, c.answer, c.reason)
	case c.Verb == "send" || c.Verb == "give":
		s.count("trade undone after its " + c.Botch)
	}
}

func (s *story) savedDeeds() (ids []int32) {
	ctx := context.Background()
	saves := must(repository.Open(ctx, s.rules, s.database.Store()))
	for _, p := range s.players {
		if p.spectator {
			continue
		}
		for _, e := range must(saves.Character(ctx, string(p.id))).Entities {
			for _, component := range e.Components {
				if deeds, ok := component.(*Deeds); ok {
					ids = append(ids, deeds.IDs.Slice()...)
				}
			}
		}
	}
	return ids
}
