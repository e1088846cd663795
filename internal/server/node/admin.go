package node

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"time"

	"github.com/orrery/orrery/internal/assets/bundle"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/ops/telemetry"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/repository"
)

// Admin has the fields of orrery.Admin.
type Admin struct {
	Token     string
	OTLP      string
	NoMetrics bool
}

func (a Admin) check() error {
	if a.NoMetrics && a.OTLP != "" {
		return errors.New("metrics cannot be both off and sent by OTLP; choose one")
	}
	return errors.Join(console.CheckToken(a.Token), telemetry.CheckCollector(a.OTLP))
}

// newConsole returns all that is behind the admin token.
func (n *Node) newConsole() http.Handler {
	token := n.config.Admin.Token
	if token == "" {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "this server has no admin token; set Options.Admin.Token", http.StatusNotFound)
		})
	}
	c := console.New(token, n.Log)
	c.AddPage(func(files fs.FS) (http.Handler, error) { return bundle.New(files, nil) })
	c.AddCalls(n.Game, consoleServer{n}, n.Store, n.meter.counts)
	n.addClusterCalls(c)
	if n.meter.source != nil {
		c.Handle("GET /metrics", n.meter.source.Prometheus())
	}
	return c
}

// consoleServer is a node as a console.Server. Kick, Announce and Reopen are the core's own.
type consoleServer struct{ *Node }

func (s consoleServer) Census() metrics.Census { return s.census() }

func (s consoleServer) Date() time.Time { return s.Core.Date() }

func (s consoleServer) Clustered() bool { return s.Cluster.HasPeers() }

func (s consoleServer) Failures() []console.Failure { return s.Rooms.RecentFailures() }

func (s consoleServer) OtherWorlds(query console.WorldsQuery) (int64, map[int64]console.Worlds) {
	return s.Cluster.PeerWorlds(query)
}

func (s consoleServer) World(id tick.WorldID) (running console.RunningWorld) {
	s.Directory.Do(func() {
		if r := s.Rooms.Latest(id); r != nil {
			running = r
		}
	})
	return running
}

func (s consoleServer) Players() (list []console.Player) {
	var occupants []players.Occupant
	s.Directory.Do(func() { occupants = s.Directory.Occupants() })
	for _, o := range occupants {
		p := console.Player{
			ID:        o.Player,
			Account:   o.Account,
			World:     o.World.String(),
			Entity:    o.Entity,
			Spectator: o.Spectator,
			Connected: o.Socket != nil,
		}
		if c, ok := o.Socket.(*connection); ok && c.from.IsValid() {
			p.Address = c.from.String()
		}
		list = append(list, p)
	}
	return list
}

func (s consoleServer) Parked(ctx context.Context) ([]tick.Post, int, error) {
	return s.Repository.ParkedPosts(ctx)
}

func (s consoleServer) Unpark(ctx context.Context, action tick.AdminAction, id string) error {
	err := s.Router.Unpark(ctx, action, id)
	if errors.Is(err, repository.ErrNotParked) {
		return console.Refuse(http.StatusNotFound, "%v", err)
	}
	return err
}
