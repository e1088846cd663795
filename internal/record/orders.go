package record

import (
	"slices"

	"github.com/orrery/orrery/internal/tick"
)

type order struct {
	_         struct{} `cbor:",toarray"`
	Action    tick.Action
	Entity    uint64
	Component string
	Fields    string
}

// UnmarshalCBOR also takes an inbox that ends before its orders, as one that has none.
func (b *inbox) UnmarshalCBOR(data []byte) error {
	const arrayOfFourteen, null = 0x8e, 0xf6
	if data[0] == arrayOfFourteen {
		data = slices.Concat([]byte{arrayOfFourteen + 1}, data[1:], []byte{null})
	}
	type plain inbox
	return decoder.Unmarshal(data, (*plain)(b))
}

func (b *inbox) packOrders(in *tick.In) {
	for _, o := range in.Orders {
		b.Orders = append(b.Orders, order{Action: o.Action, Entity: o.Entity, Component: o.Component, Fields: o.Fields})
	}
}

func (b *inbox) unpackOrders(in *tick.In) {
	for _, o := range b.Orders {
		in.Orders = append(in.Orders, tick.Order{Action: o.Action, Entity: o.Entity, Component: o.Component, Fields: o.Fields})
	}
}
