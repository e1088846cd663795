package bot

import (
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/examples/delve/rules"
	"github.com/orrery/orrery/sim"
)

var smallTalk = []string{"Anyone for a run?", "That golem again.", "I need more potions.", "Mind the wraiths."}

// chores are tried once at each visit to the keeper. One whose item is missing is refused, as a player's slip would be.
var chores = []func(*Brain) any{
	func(b *Brain) any { return rules.Say{Text: smallTalk[b.rand.IntN(len(smallTalk))]} },
	func(b *Brain) any {
		return rules.Equip{Item: b.find(rules.Runeblade, rules.Crown, rules.Sword, rules.Cloak, rules.Helm, rules.Hat), On: true}
	},
	func(b *Brain) any { return rules.Put{Item: b.find(rules.Book), Into: b.find(rules.Bag)} },
	func(b *Brain) any {
		return rules.Write{Book: b.book(), Title: "Diary", Text: "Back in town, and still in one piece."}
	},
	func(b *Brain) any { return rules.Read{Book: b.book()} },
	func(b *Brain) any { return rules.Look{At: b.find(rules.Bag)} },
}

func (b *Brain) book() sim.Entity {
	for e, item := range client.All[rules.Item](b.view) {
		if item.Kind == rules.Book && b.view.Parent(e) != 0 {
			return e
		}
	}
	return 0
}

func (b *Brain) resident(role rules.Role) sim.Entity {
	return nearest(b, anywhere, func(r rules.Resident) bool { return r.Role == role })
}

func (b *Brain) inHub() Step {
	keeper := b.resident(rules.Keeper)
	purse, _ := client.Get[rules.Purse](b.view, b.view.Self())
	spare := b.find(rules.Gem, rules.Dagger, rules.Sword, rules.Runeblade, rules.Hat, rules.Helm, rules.Crown, rules.Cloak)
	switch {
	case has[sim.Queued](b, b.view.Self()):
		return Step{}
	case len(b.visit.chores) > 0:
		step := b.goAnd(keeper, b.visit.chores[0](b))
		if step.Command != nil {
			b.visit.chores = b.visit.chores[1:]
		}
		return step
	case spare != 0:
		return b.goAnd(keeper, rules.Sell{Item: spare})
	case len(b.carried()) < 4 && purse.Gold >= 10:
		return b.goAnd(keeper, rules.Buy{Kind: rules.Potion})
	case b.visit.roam:
		gate := b.untouched(rules.Gate, anywhere)
		return b.goAnd(gate, rules.Use{Target: gate})
	}
	warden := b.resident(rules.Warden)
	return b.goAnd(warden, rules.Use{Target: warden})
}
