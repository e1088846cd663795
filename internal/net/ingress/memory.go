package ingress

import "github.com/orrery/orrery/internal/engine/warm"

// List adds what Receive is likely to touch.
func (g *Gate) List(l *warm.List) {
	warm.Add(l, g)
	warm.Add(l, g.messages)
	warm.AddSlice(l, g.held)
	warm.AddSlice(l, g.acts[:cap(g.acts)])
}
