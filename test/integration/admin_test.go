package integration_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery"
)

const adminToken = "sixteen-or-more!"

// operated tells a story on the fake clock, on a server that has an admin token.
func operated(t *testing.T, tell story) {
	t.Helper()
	onFakeClock(t, func(t *testing.T, s *stage) {
		s.options.Admin.Token = adminToken
		tell(t, s)
		time.Sleep(time.Second) // esbuild leaves a goroutine asleep for a moment after it has bundled the page
	})
}

func (s *stage) ask(method, path, authorization, body string) (status int, answer string) {
	s.t.Helper()
	s.start()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", authorization)
	response, err := s.http.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	all, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(all)
}

// operate makes one of the console's calls, which must succeed.
func (s *stage) operate(call, body string) string {
	s.t.Helper()
	return s.operateFor(http.StatusOK, call, body)
}

func (s *stage) operateFor(want int, call, body string) string {
	s.t.Helper()
	status, answer := s.ask(http.MethodPost, "/orrery/admin/api/"+call, "Bearer "+adminToken, body)
	if status != want {
		s.t.Fatalf("%s %.200s: got status %d, want %d: %s", call, body, status, want, answer)
	}
	return answer
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestOnlyTheConsolesPageIsServedWithoutTheToken(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		paths := []string{"/metrics", "/orrery/admin/pprof/heap", "/orrery/admin/nothing", "/orrery/admin/main.js/../api/game"}
		for call := range strings.FieldsSeq("game worlds players bans world walls entity order kick ban unban announce") {
			paths = append(paths, "/orrery/admin/api/"+call+"?token="+adminToken)
		}
		for _, path := range paths {
			for _, wrong := range []string{"", "Bearer", "Bearer " + adminToken + "x", "Bearer " + adminToken[1:], "Basic " + adminToken, adminToken} {
				for _, method := range []string{http.MethodGet, http.MethodPost} {
					status, _ := s.ask(method, path, wrong, "")
					wantEqual(t, method+" "+path+" with "+wrong, status, http.StatusUnauthorized)
				}
			}
		}
		s.log.await(t, "refused a wrong admin token")
		wantEqual(t, "lines with a token", s.log.count(adminToken[1:]), 0)
		_, page := s.ask(http.MethodGet, "/orrery/admin", "", "")
		wantText(t, page, "Orrery console")
		_, profile := s.ask(http.MethodGet, "/orrery/admin/pprof/goroutine?debug=1", "bearer "+adminToken, "")
		wantText(t, profile, "goroutine profile", "node.(*Node).runClock")
	})
}

func TestConsoleWorksUnderAPrefix(t *testing.T) {
	for _, prefix := range []string{"/game", "/game/"} {
		operated(t, func(t *testing.T, s *stage) {
			s.mount, s.url = func(h http.Handler) http.Handler { return http.StripPrefix(prefix, h) }, s.url+"/game"
			_, page := s.ask(http.MethodGet, "/orrery/admin", "", "")
			wantText(t, page+s.operate("game", ""), "Orrery console", `"name":"yard"`)
		})
	}
}

func TestServerWithoutATokenHasNothingBehindIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		for _, path := range []string{"/metrics", "/orrery/admin/", "/orrery/admin/api/game", "/orrery/admin/pprof/heap"} {
			status, _ := s.ask(http.MethodGet, path, "Bearer ", "")
			wantEqual(t, path, status, http.StatusNotFound)
		}
	})
}

func TestBadAdminOptionsStopTheStartAndSayWhy(t *testing.T) {
	for want, admin := range map[string]orrery.Admin{
		"no spaces":        {Token: "two words"},
		"16 or more":       {Token: "hunter2"},
		"must be a URL":    {OTLP: "localhost:4318"},
		"cannot carry a":   {OTLP: "http://ann:hunter2@127.0.0.1:1"},
		"both off and sen": {OTLP: "http://127.0.0.1:1", NoMetrics: true},
	} {
		_, err := newServer(t, newYard().game(), orrery.Options{Admin: admin})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want %q", admin, err, want)
		}
	}
}

func TestBadCallsAreRefusedWithTheCause(t *testing.T) {
	operated(t, func(t *testing.T, s *stage) {
		long := strings.Repeat("é", 501)
		for _, c := range []struct {
			status           int
			call, body, want string
		}{
			{400, "kick", `{"player":`, "not the JSON"},
			{400, "kick", `{"who":"ann"}`, `unknown field "who"`},
			{400, "kick", ``, "the player is empty"},
			{404, "kick", `{"player":"ann"}`, "is not here"},
			{404, "unban", `{"player":"ann"}`, "is not banned"},
			{400, "ban", `{"player":"ann","seconds":-1}`, "100 years"},
			{400, "ban", `{"player":"ann","reason":"` + long + `"}`, "500 characters"},
			{400, "announce", `{"text":" "}`, "the text is empty"},
			{404, "announce", `{"text":"hi","world":"yard/9"}`, "is not running"},
			{404, "announce", `{"text":"hi","world":"/"}`, "is not running"},
			{413, "announce", `{"text":"` + strings.Repeat(long, 70) + `"}`, "64 KiB"},
			{404, "order", `{"world":"nowhere","action":"pause"}`, "is not running"},
			{400, "worlds", `{"sort":"age"}`, "sorted by name"},
		} {
			wantText(t, s.operateFor(c.status, c.call, c.body), c.want)
		}
		status, _ := s.ask(http.MethodGet, "/orrery/admin/api/kick", "Bearer "+adminToken, `{"player":"ann"}`)
		wantEqual(t, "a change by GET", status, http.StatusMethodNotAllowed)
		status, _ = s.ask(http.MethodGet, "/orrery/admin/pprof/profile?seconds=301", "Bearer "+adminToken, "")
		wantEqual(t, "too long a profile", status, http.StatusBadRequest)
	})
}

func TestServerIsNotReadyWhileItCannotSaveOrIsShuttingDown(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *stage) {
		wantReady := func(want int, text string) {
			t.Helper()
			status, answer := s.ask(http.MethodGet, "/readyz", "", "")
			wantEqual(t, "the status", status, want)
			wantText(t, answer, text)
		}
		ann := s.join("ann", "0")
		s.disk.fail("Commit")
		s.do(ann, Order{Verb: "add", N: 1})
		time.Sleep(25 * time.Second)
		wantReady(http.StatusOK, "ready")
		time.Sleep(10 * time.Second)
		wantReady(http.StatusServiceUnavailable, "a save has not gone through for 30s")
		s.disk.mend()
		time.Sleep(3 * time.Second)
		wantReady(http.StatusOK, "ready")
		must(t, s.shutdown())
		wantReady(http.StatusServiceUnavailable, "shutting down")
	})
}

func TestServeKeepsTheTokenThatItMadeInAPrivateFileAndOutOfTheLog(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	process := exec.CommandContext(t.Context(), self, "--addr", "127.0.0.1:0", "--log-format", "json", "--log-level", "debug")
	stderr := newJournal()
	process.Dir, process.Stderr, process.Env = t.TempDir(), stderr, append(os.Environ(), asProgram+"=1")
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	line := decoded[struct{ Open, TokenFile string }](t, stderr.await(t, `"msg":"console"`))
	file := filepath.Join(process.Dir, line.TokenFile)
	kept, err := os.ReadFile(file)
	must(t, err)
	token := strings.TrimSpace(string(kept))
	info, err := os.Stat(file)
	must(t, err)
	if runtime.GOOS != "windows" {
		wantEqual(t, "the file's permissions", info.Mode().Perm(), 0o600)
	}
	defer func() { wantEqual(t, "lines with the token", stderr.count(token), 0) }()

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, line.Open+"pprof/profile?seconds=0.01", nil)
	must(t, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	profile, err := io.ReadAll(response.Body)
	must(t, err)
	wantEqual(t, "whether the profile is gzip", bytes.HasPrefix(profile, []byte("\x1f\x8b")), true)
}
