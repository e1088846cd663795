package integration_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/sim"
)

func TestHelloMayFillItsSixteenKiB(t *testing.T) {
	onFakeClock(t, func(_ *testing.T, s *stage) {
		hello := string(wire.Marshal(&wire.Hello{Protocol: wire.Version, Session: 1}))
		fits, over := s.dial(), s.dial()
		fits.send([]byte(hello + strings.Repeat(" ", 16<<10-len(hello))))
		expect[*wire.Welcome](fits)
		over.send([]byte(hello + strings.Repeat(" ", 16<<10-len(hello)+1)))
		over.wantGoodbye(client.Error{Code: "malformed", Reason: "the most is 16384"})
	})
}

func TestWorldsKeyMayHave128Bytes(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		key := strings.Repeat("é", 64)
		wantEqual(t, "the key", s.join("ann", key).View().World().Key, key)
		_, err := s.tryJoin("bob", key+"a")
		wantError(t, err, client.Error{Code: "denied", Reason: "no such world"})
		s.log.await(t, "128 bytes")
	})
}

func TestCommandOfNearlyAWholeMessageArrivesAndALongerOneIsNotSent(t *testing.T) {
	type Essay struct {
		Text string `orrery:"max=1e9"`
	}
	onBothPumps(t, func(t *testing.T, s *stage) {
		s.rules.Types = append(s.rules.Types, sim.Command[Essay]("essay"))
		s.rules.Worlds[0].Handlers = append(s.rules.Worlds[0].Handlers, sim.OnCommand(func(_ *sim.World, _ sim.Entity, e Essay) error {
			return fmt.Errorf("read %d", len(e.Text))
		}))
		ann := s.join("ann", "")
		wantText(t, fmt.Sprint(ann.Command(t.Context(), Essay{strings.Repeat("a", 1<<20)})), "the most is")
		wantText(t, fmt.Sprint(ann.Command(t.Context(), Essay{strings.Repeat("a", 64<<10-64)})), "read 65472")
	})
}

func TestConsoleTakesACallUpToItsLimits(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		call := `"text":"` + strings.Repeat("é", 500) + `"}`
		s.operate("announce", "{"+strings.Repeat(" ", 64<<10-1-len(call))+call)
		wantText(t, s.operateFor(http.StatusRequestEntityTooLarge, "announce", "{"+strings.Repeat(" ", 64<<10-len(call))+call), "64 KiB")
	})
}

func TestOneAddressHasItsMostConnectionsAndThenOneMustEndFirst(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.mount = func(h http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				r.RemoteAddr = "192.0.2.1:1"
				h.ServeHTTP(w, r)
			})
		}
		s.options.Limits.ConnectionsPerAddress = 256
		first := s.dial()
		for range 255 {
			s.dial()
		}
		wantEqual(t, "the status of one more", s.refusedDial(), http.StatusTooManyRequests)
		first.drop()
		time.Sleep(time.Second)
		s.joinRaw("ann")
	})
}

// refusedDial returns the status with which a WebSocket is turned away.
func (s *stage) refusedDial() int {
	s.t.Helper()
	_, response, err := websocket.Dial(s.t.Context(), s.url+"/orrery/connect", &websocket.DialOptions{HTTPClient: s.http})
	if err == nil || response == nil {
		s.t.Fatalf("got %v, want a refusal", err)
	}
	return response.StatusCode
}

func TestListHasAThousandWorldsAtMost(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.rules.Worlds = append(s.rules.Worlds, sim.Kind{Name: "tent", Unsaved: true, TickRate: 1, Handlers: []sim.Handler{
			sim.OnPost(func(w *sim.World, _ sim.Entity, _ Rang) { w.SetLabel(strings.Repeat("\x01", 200)) }),
		}})
		s.start()
		for n := range 1001 {
			must(t, s.server.Post(t.Context(), sim.WorldID{Kind: "tent", Key: fmt.Sprint(n)}, Rang{}))
		}
		time.Sleep(2 * time.Second)
		listed, err := client.ListWorlds(t.Context(), s.url, client.Options{HTTPClient: s.http})
		must(t, err)
		wantEqual(t, "worlds listed", len(listed), 1000)
	})
}

func TestRequestsBeyondThoseBeingWorkedOnFailAtOnceAndNoneOutlastsFiveMinutes(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		replies, began := map[string]int{}, time.Now()
		s.rules.Types = append(s.rules.Types, sim.Event[Question]("question"), sim.Event[Response]("response"))
		s.rules.Worlds = append(s.rules.Worlds, sim.Kind{Name: "tent", Unsaved: true, TickRate: 1, Linger: time.Hour, Handlers: []sim.Handler{
			sim.OnPost(func(w *sim.World, _ sim.Entity, r Rang) {
				for range r.N {
					sim.Request(w, 0, time.Hour, Question{})
				}
			}),
			sim.OnReply(func(_ *sim.World, _ sim.Entity, _ Question, _ Response, err error) {
				replies[fmt.Sprintf("minute %d: %v", time.Since(began)/time.Minute, err)]++
			}),
		}})
		s.options.Answerers = []orrery.Answerer{orrery.Answer(func(ctx context.Context, _ sim.WorldID, _ Question) (Response, error) {
			<-ctx.Done()
			return Response{}, ctx.Err()
		})}
		s.start()
		must(t, s.server.Post(t.Context(), sim.WorldID{Kind: "tent"}, Rang{20_000}))
		time.Sleep(6 * time.Minute)
		must(t, s.shutdown())
		wantEqual(t, "refused", replies["minute 0: the server is already working on 16384 requests"], 20_000-16_384)
		wantEqual(t, fmt.Sprint("timed out, of ", replies), replies["minute 5: "+sim.ErrTimeout.Error()], 16_384)
	})
}

func TestMessageBufferOutOfRangeIsRefusedAtTheStart(t *testing.T) {
	for _, size := range []int{-1, 129} {
		_, err := orrery.NewServer(newYard().game(), orrery.Options{Data: t.TempDir(), Limits: orrery.Limits{MessageBuffer: size}})
		wantText(t, fmt.Sprint(err), "--message-buffer", "1 to 128")
	}
}
