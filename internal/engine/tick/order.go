package tick

// AdminOrder is something that an operator has a world do.
type AdminOrder struct {
	Action    AdminAction
	Entity    uint64 // 1 for the resources; for Retry and Drop, the bits of an item's id, or 0 for all
	Component string
	Fields    string // a JSON object; the fields that it leaves out stay as they are
}

// AdminAction is the sort of an order, by the word that the console and recordings use for it.
type AdminAction string

// The actions. Step runs one tick of a world, and leaves it paused. Retry and Drop take an item out of quarantine.
const (
	Pause   AdminAction = "pause"
	Step    AdminAction = "step"
	Resume  AdminAction = "resume"
	Set     AdminAction = "set"
	Add     AdminAction = "add"
	Remove  AdminAction = "remove"
	Destroy AdminAction = "destroy"
	Retry   AdminAction = "retry"
	Drop    AdminAction = "drop"
)
