package orrery

import (
	"cmp"
	"errors"

	"github.com/orrery/orrery/internal/cluster/coordinator"
	"github.com/orrery/orrery/internal/tooling/cli"
)

// Cluster is how a server joins others. The zero value is a server that runs alone.
type Cluster struct {
	// NATS is the URL of a NATS server, or several with commas between.
	NATS string
	// Advertise is the address at which players reach this very node, such as "https://node1.example.com".
	Advertise string
}

func (c *Cluster) applyFlags(flags cli.ClusterFlags) {
	c.NATS = cmp.Or(flags.NATS, c.NATS)
	c.Advertise = cmp.Or(flags.Advertise, c.Advertise)
}

// check returns nil for a server that runs alone.
func (c Cluster) check(postgres string) (*coordinator.Config, error) {
	if c == (Cluster{}) {
		return nil, nil
	}
	if c.NATS == "" || c.Advertise == "" || postgres == "" {
		return nil, errors.New("a node of a cluster needs all three of --postgres, --nats and --advertise")
	}
	address, err := coordinator.CheckAdvertise(c.Advertise)
	return &coordinator.Config{NATS: c.NATS, Advertise: address}, err
}
