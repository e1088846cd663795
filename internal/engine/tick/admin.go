package tick

// AdminOrder is a change that an operator asks a world to make.
type AdminOrder struct {
	Action AdminAction
	// Entity is the entity to change, or 1 for the resources. For Retry and Drop it holds the bits
	// of a quarantined item's id, or 0 for all items.
	Entity    uint64
	Component string
	// Fields is a JSON object of new values. Fields that it leaves out stay as they are.
	Fields string
}

// AdminAction says what an AdminOrder does. Its text appears in the console's calls and in
// recordings.
type AdminAction string

// The actions. Step runs one tick of a world, and leaves it paused. Retry and Drop take an item out
// of quarantine.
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
