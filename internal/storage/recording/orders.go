package recording

import "github.com/orrery/orrery/internal/engine/tick"

type order struct {
	_         struct{} `cbor:",toarray"`
	Action    tick.AdminAction
	Entity    uint64
	Component string
	Fields    string
}

func (b *inbox) packOrders(in *tick.In) {
	for _, o := range in.Orders {
		b.Orders = append(b.Orders, order{
			Action:    o.Action,
			Entity:    o.Entity,
			Component: o.Component,
			Fields:    o.Fields,
		})
	}
}

func (b *inbox) unpackOrders(in *tick.In) {
	for _, o := range b.Orders {
		in.Orders = append(in.Orders, tick.AdminOrder{
			Action:    o.Action,
			Entity:    o.Entity,
			Component: o.Component,
			Fields:    o.Fields,
		})
	}
}
