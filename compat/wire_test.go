package compat_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/compat/testdata/harbour/rules"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/sim"
)

// Each set's server.json is decoded by the clients' own tests, in internal/wire and sdk/js/test.

// seenOnAVisit is what testdata/visit.ts prints.
const seenOnAVisit = `listed []
rejected "there is nothing above a captain"
me ["account:eve","ève","captain","1152921504606846990"]
items ["chest","ève's ring"]
almanac {"year":1815,"bells":[],"forecast":""}
echo [true,{"on":true,"small":-128,"whole":-999999999999999,"big":"-9223372036854775808","huge":"18446744073709551615",` +
	`"single":0.25,"double":3.141592653589793,"tenths":0.3,"heading":-1.5,"rank":"captain","when":123456,"text":"héllo <b>世界</b> 🌍",` +
	`"some":{"name":"some","count":-3},"none":null,"pairs":[{"name":"a","count":1},{"name":"","count":300}],"grid":[[1,0],[0,255]]}]
stopped [90,8]
`

func visit(t *testing.T, script, url string) {
	node, args := need(t, "node"), []string{script, url}
	if strings.Contains(run(t, node, "-p", "typeof WebSocket"), "undefined") { // before Node 22
		args = append([]string{"--experimental-websocket"}, args...)
	}
	same(t, "what the client saw", run(t, node, args...), seenOnAVisit)
}

// greet sends a hello, and returns the connection and the answer.
func (s *server) greet(hello []byte) (conn *websocket.Conn, answer map[string]any) {
	conn, _, err := websocket.Dial(s.ctx, s.url+"/orrery/connect", nil)
	must(s.t, err)
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	must(s.t, conn.Write(s.ctx, websocket.MessageText, hello))
	_, message, err := conn.Read(s.ctx)
	must(s.t, err)
	must(s.t, json.Unmarshal(message, &answer))
	return conn, answer
}

func TestEarlierBrowserClientPlaysOnThisServer(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		visit(t, filepath.Join(set, "client.mjs"), serve(t, orrery.Options{Data: t.TempDir()}).url)
	})
}

// The bytes hold the types' numbers, which a real client takes from the welcome. A new built-in input or command moves
// them, and this test must then renumber the acts.
func TestEarlierClientsBytesAreTaken(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		sent, logged := readJSON[tape](t, set, "client.json"), make(chan string, 1)
		s := serve(t, orrery.Options{Data: t.TempDir(), Listeners: []orrery.Listener{
			orrery.Listen(func(_ context.Context, _ sim.WorldID, entry rules.Entry) error { logged <- entry.Text; return nil }),
		}})
		conn, welcome := s.greet(unhex(t, sent.Stream[0]))
		same(t, "the answer to the hello", []any{welcome["type"], welcome["protocol"]}, []any{"welcome", 1})
		updates, last := uint64(0), ""
		listen := func() {
			_, message, err := conn.Read(s.ctx)
			if must(t, err); message[0] != '{' {
				updates++
			} else if last = string(message); strings.Contains(last, `"refused"`) {
				t.Error(last)
			}
		}
		for _, text := range sent.Stream[1:] {
			message := unhex(t, text)
			for ack, _ := binary.Uvarint(message[1:]); updates < ack; { // nobody can acknowledge what has not come
				listen()
			}
			for leaving := message[0] == 4; leaving && len(logged) == 0; {
				listen()
			}
			must(t, conn.Write(s.ctx, websocket.MessageBinary, message))
		}
		for !strings.Contains(last, `"goodbye"`) {
			listen()
		}
		wantText(t, last, `"left"`)
		same(t, "the last command", <-logged, "ashore")
		eve, err := s.Character(s.ctx, "account:eve")
		must(t, err)
		sailor, _ := orrery.Get[rules.Sailor](eve)
		same(t, "the sailor", []any{sailor.Name, sailor.Rank, sailor.Title.Or("")}, []any{"ève", rules.Captain, "second"})
	})
}

func TestEarlierClientsDatagramIsRead(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		var d wire.Datagram
		sent := readJSON[tape](t, set, "client.json")
		must(t, d.Read(unhex(t, sent.Datagram)))
		same(t, "its numbers", []uint64{d.Updates, d.Epoch, d.Tick, d.Probe, d.Skipped, uint64(len(d.Acts))}, []int{300, 1, 70_000, 9, 2, 2})
		for _, act := range d.Acts {
			wantText(t, fmt.Sprintf("%q", sent.Stream), fmt.Sprintf(`"%x"`, act))
		}
	})
}

func TestWallRegionsKeepTheirAddressAndForm(t *testing.T) {
	s := serve(t, orrery.Options{Data: t.TempDir()})
	quay := s.ask(http.MethodGet, "/orrery/walls/1/b4e48ce88a06fa46/0/0", "").Body.String()
	same(t, "the quay", quay, `{"pieces":[[0,0,110,0,110,0,10,100,0]],"rings":[]}`)
}

// fromTheFuture gives each JSON message a key that no client knows, and follows it with a type that none does.
func fromTheFuture(message []byte) [][]byte {
	if message[0] != '{' {
		return unedited(message)
	}
	message = bytes.ReplaceAll(message, []byte(`{"`), []byte(`{"later":{"kind":[1]},"`))
	return [][]byte{message, []byte(`{"type":"later","code":7,"reason":[]}`)}
}

func TestClientsPassOverWhatALaterServerAdds(t *testing.T) {
	eachSet(t, func(t *testing.T, set string) {
		s := serve(t, orrery.Options{Data: t.TempDir()})
		url := s.relay(func([]byte) {}, fromTheFuture)
		fay, err := s.connect(url, "port", client.Options{})
		must(t, err)
		fay.order(rules.Sign, "fay")
		fay.wantCharacter(rules.Sailor{Name: "fay"}, 0)
		fay.Close()
		visit(t, filepath.Join(set, "client.mjs"), url)
	})
}

func TestServerPassesOverWhatALaterClientOffersAndRefusesAnotherVersion(t *testing.T) {
	s := serve(t, orrery.Options{Data: t.TempDir()})
	_, answer := s.greet([]byte(`{"type":"hello","protocol":1,"later":{"codings":[2,3]}}`))
	same(t, "the answer to an offer", []any{answer["type"], answer["protocol"]}, []any{"welcome", 1})
	_, answer = s.greet([]byte(`{"type":"hello","protocol":99,"params":"of another form"}`))
	same(t, "the answer to another version", []any{answer["type"], answer["code"]}, []any{"goodbye", "protocol"})
	wantText(t, fmt.Sprint(answer["reason"]), "protocol 99")
}

func unhex(t *testing.T, text string) []byte {
	message, err := hex.DecodeString(text)
	must(t, err)
	return message
}
