package cluster_test

import (
	"bytes"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/internal/cluster/bus/natstest"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/storage/export"
	"github.com/orrery/orrery/internal/storage/store/postgres"
)

// exportTo imports an export of the fleet's database into another.
func (f *fleet) exportTo(database string) {
	ctx := f.t.Context()
	rules, err := game.Compile(f.nodes[0].game())
	f.must(err)
	from, err := postgres.Open(ctx, f.postgres, postgres.ReadOnly)
	f.must(err)
	defer from.Close()
	to, err := postgres.Open(ctx, database, postgres.Alone)
	f.must(err)
	defer to.Close()

	var file bytes.Buffer
	f.must(export.Export(ctx, rules, from, &file, nil))
	_, err = export.Import(ctx, rules, &file, to, export.Options{})
	f.must(err)
}

// overhear connects to the fleet's NATS as another of its users, and returns what the nodes send each other.
func (f *fleet) overhear() (*nats.Conn, *nats.Subscription) {
	conn, err := nats.Connect(f.nats, nats.NoEcho())
	f.must(err)
	f.t.Cleanup(conn.Close)
	calls, err := conn.SubscribeSync("orrery.>")
	f.must(err)
	f.must(conn.Flush())
	return conn, calls
}

// nextWith passes over messages until one has a text in it.
func (f *fleet) nextWith(calls *nats.Subscription, text string) *nats.Msg {
	for {
		message, err := calls.NextMsg(patience)
		f.must(err)
		if bytes.Contains(message.Data, []byte(text)) {
			return message
		}
	}
}

func TestSharedNATS(t *testing.T) {
	tell(t, map[string]func(*fleet){
		"AnImportedCopyIsAnotherCluster": func(f *fleet) {
			f.nats = natstest.Start(f.t).URL
			_, calls := f.overhear()
			a, b := f.add(), f.add()
			b.host("town/0")
			twin := &fleet{t: f.t, postgres: f.database(), nats: f.nats}
			f.exportTo(twin.postgres)
			c, d := twin.add(), twin.add()
			f.equal("the second nodes' ids", c.row(d).ID, a.row(b).ID)
			d.host("town/0")

			f.must(a.Post(f.t.Context(), worldID("town/0"), Rumour{"of the original"}))
			original := f.nextWith(calls, `"verb":"post"`)
			f.awaitLine("rumour in town/0: of the original")
			f.must(c.Post(f.t.Context(), worldID("town/0"), Rumour{"of the copy"}))
			twin.awaitLine("rumour in town/0: of the copy")
			f.equal("what the copy overheard", twin.diary.with("of the original"), "[]")
			f.equal("the subjects are the same", f.nextWith(calls, `"verb":"post"`).Subject == original.Subject, false)
		},
		"ACallThatNoNodeSentOrThatComesTwiceIsNotCarriedOut": func(f *fleet) {
			f.nats = natstest.Start(f.t).URL
			conn, calls := f.overhear()
			a, b := f.add(), f.add()
			b.host("town/0")
			ann := a.join("town/0")
			f.must(a.Post(f.t.Context(), worldID("town/0"), Rumour{"once"}))
			post := f.nextWith(calls, `"verb":"post"`)
			f.awaitLine("rumour in town/0: once")

			erase := `{"version":1,"verb":"erase","within":60000000000,"player":"` + string(ann.Player()) + `"}`
			f.must(conn.Publish(post.Subject, []byte(erase)))
			f.must(conn.Publish(post.Subject, post.Data))
			f.must(conn.Flush())
			f.must(a.Post(f.t.Context(), worldID("town/0"), Rumour{"afterwards"}))
			f.awaitLine("rumour in town/0: afterwards")
			f.equal("the posts", len(f.diary.with("rumour in town/0: once")), 1)
			f.awaitLine("not signed by a node of this cluster")
			ann.do("coin", "")
		},
	})
}
