package cluster_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
)

func TestPlacing(t *testing.T) {
	tell(t, map[string]func(*fleet){
		"NodesAskedForTheSameNewWorldAtOnceMakeOne": func(f *fleet) {
			f.three()
			players, errs := make([]player, 12), make([]error, 12)
			var group sync.WaitGroup
			for i := range players {
				group.Go(func() { players[i], errs[i] = f.nodes[i%3].tryJoin(fmt.Sprint("town/", i/3), client.Options{}) })
			}
			group.Wait()
			f.must(errors.Join(errs...))
			for _, p := range players {
				f.await("all three in one world", func() bool { return p.company() == 3 })
			}
		},
		"NewWorldsGoToTheLeastLoadedNode": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("town/crowded")
			for range 12 {
				a.join("town/crowded")
			}
			f.await("the load to be known", func() bool { return a.row(a).Players == 12 })
			f.equal("the new world's node", a.holder(a.join("town/new").where()).name, b.name)
		},
		"ASecondLoginAtAnotherNodeReplacesTheFirst": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("town/a")
			b.host("town/b")
			first := a.join("town/a")
			first.do("coin", "")
			second, err := b.tryJoin("town/b", client.Options{Token: first.Token()})
			f.must(err)
			first.awaitEnd("replaced")
			f.equal("the second login", fmt.Sprint(second.Player(), second.where(), second.purse()), fmt.Sprint(first.Player(), "town/b", 1))
		},
		"ARefusalReachesAClientThatWasSentOn": func(f *fleet) {
			a, b := f.add(), f.add()
			b.host("booth/0")
			b.host("town/shut")
			a.join("booth/0")
			a.join("booth/0")
			for world, code := range map[string]string{"booth/0": "full", "town/shut": "denied", "invited/NOSUCHCODE": "denied"} {
				_, err := a.tryJoin(world, client.Options{})
				f.equal("the refusal of "+world, codeOf(err), code)
			}
		},
		"CopiesFillInTurnWhereverTheyAre": func(f *fleet) {
			f.three()
			for i := range 6 {
				want := fmt.Sprint("lift/0~", i+1)
				f.equal("the copy", f.nodes[i%3].join("lift/0").where(), strings.TrimSuffix(want, "~1"))
			}
		},
		"EveryNodeListsAllWorldsAndTakesAllPages": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("town/a")
			b.host("town/b")
			a.join("town/a").do("label", "first")
			a.join("town/b").do("label", "second")
			f.retry("both in the list", func() error {
				worlds, err := client.ListWorlds(f.t.Context(), a.url, client.Options{})
				listed := len(worlds) == 2 && worlds[0].Label == "first" && worlds[1].Players == 1
				if err == nil && !listed {
					return fmt.Errorf("the list is %+v", worlds)
				}
				return err
			})
			f.must(a.stop())
			for origin, want := range map[string]bool{a.url: true, b.url: true, "http://example.com": false} {
				request, _ := http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.add().url+"/orrery/connect", nil)
				request.Header.Set("Origin", origin)
				response, err := http.DefaultClient.Do(request)
				f.must(err)
				f.must(response.Body.Close())
				f.equal("whether a page of "+origin+" may connect", response.StatusCode != http.StatusForbidden, want)
			}
		},
		"AMistakeInTheFlagsIsSaidAtTheStart": func(f *fleet) {
			a := f.add()
			closed := pgtest.FreeAddr(f.t)
			for want, change := range map[string]func(*orrery.Options){
				"all three of":             func(o *orrery.Options) { o.Cluster.NATS = "" },
				"--advertise takes":        func(o *orrery.Options) { o.Cluster.Advertise = "http://0.0.0.0:7777" },
				"NATS URL cannot be read":  func(o *orrery.Options) { o.Cluster.NATS = "nats://me:" + pgtest.Password + "%zz@" + closed },
				"another node is running":  func(o *orrery.Options) { o.Cluster.Advertise = a.url },
				"in use by another server": func(o *orrery.Options) { o.Cluster = orrery.Cluster{} },
				"cannot connect":           func(o *orrery.Options) { o.Postgres = "postgres://me:" + pgtest.Password + "@" + closed + "/game" },
			} {
				options := f.options("http://" + closed)
				change(&options)
				_, err := orrery.NewServer(a.game(), options)
				f.says(err, want)
				f.equal("whether the password was shown", strings.Contains(err.Error(), pgtest.Password), false)
			}
			f.equal("lapses", f.diary.with("lost its lease"), "[]")
		},
	})
}
