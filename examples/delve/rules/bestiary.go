package rules

import "time"

// MonsterKind is a sort of monster.
type MonsterKind uint8

// The monsters, in the order of the bestiary. A map's object makes the one that its class names.
const (
	Slime MonsterKind = iota
	Bat
	Skeleton
	Wraith
	Golem
)

// species is what all monsters of a kind share.
type species struct {
	name, about          string
	hp, damage, gold     int
	radius, speed, reach float64 // reach is the distance from which it attacks
	move                 Move
	windUp, rest         time.Duration // before and after an attack
}

const ms = time.Millisecond

var bestiary = [...]species{
	Slime: {
		name: "slime", about: "A slime. Slow, and never alone.",
		hp: 30, damage: 8, gold: 2, radius: 6, speed: 40, reach: 18, move: Blow, windUp: 300 * ms, rest: 600 * ms,
	},
	Bat: {
		name: "bat", about: "A bat. Quick, but frail.",
		hp: 16, damage: 6, gold: 2, radius: 6, speed: 78, reach: 16, move: Blow, windUp: 200 * ms, rest: 600 * ms,
	},
	Skeleton: {
		name: "skeleton", about: "A skeleton. Step back when it raises its arm.",
		hp: 55, damage: 14, gold: 5, radius: 6, speed: 56, reach: 20, move: Blow, windUp: 300 * ms, rest: 500 * ms,
	},
	Wraith: {
		name: "wraith", about: "A wraith. Its orbs are slow enough to dodge.",
		hp: 34, damage: 10, gold: 6, radius: 6, speed: 36, reach: 115, move: Bolt, windUp: 400 * ms, rest: 1000 * ms,
	},
	Golem: {
		name: "golem", about: "The golem. It has guarded the lever for a long time.",
		hp: 450, damage: 12, gold: 40, radius: 12, speed: 30, reach: 110, move: Volley, windUp: 600 * ms, rest: 1100 * ms,
	},
}

func monsterNames() (names []string) {
	for _, s := range bestiary {
		names = append(names, s.name)
	}
	return names
}
