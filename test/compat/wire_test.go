package compat_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/coder/websocket"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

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

func TestClientPassesOverWhatALaterServerAdds(t *testing.T) {
	s := serve(t, orrery.Options{Data: t.TempDir()})
	fay, err := s.connect(s.relay(func([]byte) {}, fromTheFuture), "port", client.Options{})
	must(t, err)
	fay.order(rules.Sign, "fay")
	fay.wantCharacter(rules.Sailor{Name: "fay"}, 0)
	fay.Close()
}

func TestServerPassesOverUnknownKeysAndTellsAnOlderClientToUpdate(t *testing.T) {
	s := serve(t, orrery.Options{Data: t.TempDir()})
	_, answer := s.greet(inThisVersion(t, []byte(`{"type":"hello","session":1,"later":{"codings":[2,3]}}`)))
	same(t, "the answer to an unknown key", answer["type"], "welcome")
	_, answer = s.greet([]byte(`{"type":"hello","protocol":1,"params":"of another form"}`))
	same(t, "the answer to an older client", []any{answer["type"], answer["code"], answer["retry"]}, []any{"goodbye", "protocol", false})
	wantText(t, fmt.Sprint(answer["reason"]), "protocol 1", "update the client")
}

// inThisVersion returns a hello with the version of the protocol that the server speaks.
func inThisVersion(t *testing.T, hello []byte) []byte {
	var keys map[string]json.RawMessage
	must(t, json.Unmarshal(hello, &keys))
	keys["protocol"] = fmt.Append(nil, wire.Version)
	hello, err := json.Marshal(keys)
	must(t, err)
	return hello
}
