package recording

import "github.com/orrery/orrery/internal/engine/tick"

// accounts is the body of the record that follows an inbox in which a player has a linked account.
// Each map's key is an index in the inbox's list of the same name.
type accounts struct {
	_                  struct{} `cbor:",toarray"`
	Joins, Connections map[int]string
}

func packAccounts(in *tick.In) (a accounts) {
	note := func(byIndex *map[int]string, i int, account string) {
		if account == "" {
			return
		}
		if *byIndex == nil {
			*byIndex = map[int]string{}
		}
		(*byIndex)[i] = account
	}
	for i, join := range in.Joins {
		note(&a.Joins, i, join.Account)
	}
	for i, connection := range in.Connections {
		note(&a.Connections, i, connection.Account)
	}
	return a
}

func (a accounts) isEmpty() bool { return len(a.Joins)+len(a.Connections) == 0 }

func (a accounts) unpack(in *tick.In) {
	for i := range in.Joins {
		in.Joins[i].Account = a.Joins[i]
	}
	for i := range in.Connections {
		in.Connections[i].Account = a.Connections[i]
	}
}
