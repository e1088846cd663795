package replica

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
)

// typeTable maps the client's Go types to the server's type numbers, matching them by name. It is
// immutable.
type typeTable struct {
	codec                        *wire.Codec
	components, inputs, commands map[reflect.Type]binding
	// messages is indexed by the server's number. An entry is nil if the client lacks that type.
	messages []*schema.Type
}

// binding is one of the client's types with the server's number for it.
type binding struct {
	schema.Entry
	number int
	leaves []schema.Leaf
}

// MismatchError says that the client was built for another version of the game or the protocol.
type MismatchError string

func (e MismatchError) Error() string { return string(e) }

// newTypeTable checks that the server has each of the client's types, with the same layout.
func newTypeTable(local *schema.Manifest, welcome *wire.Welcome) (*typeTable, error) {
	remote := welcome.Schema
	if welcome.Protocol != wire.Version {
		return nil, MismatchError(fmt.Sprintf(
			"the client speaks protocol %d and the server protocol %d",
			wire.Version, welcome.Protocol))
	}
	unusable := func(e schema.Entry) bool { return !e.Type.Usable() }
	if remote == nil || slices.ContainsFunc(remote.Components, unusable) {
		return nil, errors.New("the server's schema is broken")
	}
	var mismatch error
	bind := func(mine, theirs []schema.Entry) map[reflect.Type]binding {
		bindings := map[reflect.Type]binding{}
		for _, entry := range mine {
			number := slices.IndexFunc(theirs, func(e schema.Entry) bool { return e.Name == entry.Name })
			if number < 0 || !entry.Type.SameLayout(theirs[number].Type) {
				mismatch = MismatchError(fmt.Sprintf(
					"the server's %q is not the one that this client was built with; update the client",
					entry.Name))
				continue
			}
			bindings[entry.Type.Go] = binding{entry, number, entry.Type.Leaves()}
		}
		return bindings
	}
	c := &typeTable{
		codec:      wire.NewCodec(remote),
		components: bind(local.Components, remote.Components),
		inputs:     bind(local.Inputs, remote.Inputs),
		commands:   bind(local.Commands, remote.Commands),
		messages:   make([]*schema.Type, len(remote.Messages)),
	}
	for _, b := range bind(local.Messages, remote.Messages) {
		c.messages[b.number] = b.Type
	}
	if mismatch != nil {
		return nil, mismatch
	}
	return c, nil
}
