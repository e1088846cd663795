package integration_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/space"
)

// FuzzHTTP is of all that a server reads from a request: paths, origins, and the console's calls and orders.
func FuzzHTTP(f *testing.F) {
	for _, call := range [][2]string{
		{"worlds", `{"filter":"ya","sort":"players"}`}, {"players", `{"filter":"a","world":"yard/0"}`}, {"bans", `{"filter":"a"}`},
		{"world", `{"world":"yard/0","view":[-9,-9,9,9],"with":"guest"}`}, {"walls", `{"world":"yard/0","view":[-9,-9,9,9]}`},
		{"entity", `{"world":"yard/0","entity":2}`}, {"order", `{"world":"yard/0","action":"step"}`},
		{"order", orderFor("yard/0", 2, "set", "position", `{"x":1e9}`)}, {"order", orderFor("yard/0", 2, "add", "parent", `{"entity":2}`)},
		{"order", orderFor("yard/0", 2, "remove", "speed", `{}`)}, {"order", orderFor("yard/0", 1, "destroy", "", `{}`)},
		{"ban", `{"player":"bob","reason":"no","seconds":5}`}, {"announce", `{"text":"hi","world":"yard/0"}`},
	} {
		f.Add("/orrery/admin/api/"+call[0], call[1])
	}
	walls, err := space.NewMap(space.Polyline(space.Vec{X: 50}, space.Vec{X: 50, Y: 50}))
	if err != nil {
		f.Fatal(err)
	}
	f.Add("/orrery/walls/1/0/-1/2", "http://yard.test")
	f.Add("/orrery/worlds", "null")
	f.Add("/orrery/admin/", "")
	f.Fuzz(func(t *testing.T, path, body string) {
		if strings.Contains(path, "pprof") || strings.Contains(body, "chores") { // these take as long as they are told to
			return
		}
		synctest.Test(t, func(t *testing.T) {
			s := newPipedStage(t)
			s.options.Admin, s.rules.Worlds[0].Map = orrery.Admin{Token: adminToken}, walls
			s.join("ann", "0")
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body))
			request.URL = (&url.URL{Path: path})
			if !strings.Contains(path, "/api/") {
				request.Method = http.MethodGet
				request.Header.Set("Origin", body)
			}
			request.Header.Set("Authorization", "Bearer "+adminToken)
			answer := httptest.NewRecorder()
			s.server.ServeHTTP(answer, request)
			if answer.Code >= 500 || answer.Header().Get("Content-Type") == "application/json" && !json.Valid(answer.Body.Bytes()) {
				t.Fatalf("status %d: %s", answer.Code, answer.Body)
			}
			s.glimpse("yard/0")
			must(t, s.shutdown())
			time.Sleep(time.Second) // on the fake clock; a goroutine of the bundler outlives a build by 250 ms
			wantEqual(t, "errors in the log: "+s.log.String(), s.log.count("level=ERROR"), 0)
		})
	})
}
