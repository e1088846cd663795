package compat_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

const calls = "/orrery/admin/api/"

var (
	pathInSource   = regexp.MustCompile(`"(?:GET |POST )?/?([a-z][a-z0-9/-]*)"`)
	metricInSource = regexp.MustCompile(`"(orrery\.[a-z_.]+)"`)
	keyInSource    = regexp.MustCompile(`json:"(\w+)`)
	metricInManual = regexp.MustCompile(`(?m)^\| (.orrery_[^|]+)\|([^|]*)\|`)
	quotedInManual = regexp.MustCompile("`(\\w+)`")
)

// httpAPI describes the routes and the metrics. Nothing lists the routes, so it asks a server in memory for each text of
// the routing code that could be one.
func httpAPI(t *testing.T) (lines []string) {
	s := serve(t, orrery.Options{Data: t.TempDir()})
	walls := fmt.Sprintf("%016x", rules.Game.Worlds[0].Map.Hash())
	paths := []string{"/", "/orrery/admin/", "/orrery/admin/pprof/heap", "/orrery/walls/1/" + walls + "/0/0"}
	for _, text := range inSource(t, pathInSource, "server", "cluster", "ops/console") {
		if !strings.HasSuffix(text, "/") {
			paths = append(paths, "/"+text, "/orrery/"+text, calls+text)
		}
	}
	keys := without(inSource(t, keyInSource, "server", "cluster", "ops/console"), []string{"all"}) // which the manual does not give
	for _, path := range paths {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			// Most routes ignore the method, so POST is listed only for calls and where GET is refused.
			triesPost := strings.HasPrefix(path, calls) || !routed(s.ask(http.MethodGet, path, adminToken))
			if method == http.MethodPost && !triesPost || !routed(s.ask(method, path, adminToken)) {
				continue
			}
			line := strings.Replace(path, walls+"/0/0", "HASH/X/Y", 1) + " takes " + method
			if s.ask(method, path, "").Code == http.StatusUnauthorized {
				line += " with the admin token"
			}
			lines = append(lines, line)
			if method == http.MethodPost {
				lines = append(lines, s.keysTaken(path, keys)...)
			}
		}
	}
	for _, metric := range inSource(t, metricInSource, "ops/telemetry") {
		lines = append(lines, "metric "+metric)
	}
	return append(lines, prometheusAPI(t)...)
}

// keysTaken follows each key with one that no call takes, so the call is refused and names the first that it does not know.
func (s *server) keysTaken(path string, keys []string) (lines []string) {
	for _, key := range keys {
		if answer := s.send(http.MethodPost, path, adminToken, `{"`+key+`":null,"?":0}`); strings.Contains(answer.Body.String(), `unknown field "?"`) {
			lines = append(lines, path+" takes the key "+key)
		}
	}
	return lines
}

// prometheusAPI reads the manual's table, which the root package's tests compare with what a server gives.
func prometheusAPI(t *testing.T) (lines []string) {
	for _, row := range metricInManual.FindAllStringSubmatch(read(t, root, "docs/reference/metrics.md"), -1) {
		for _, name := range quotedInManual.FindAllStringSubmatch(row[1], -1) {
			lines = append(lines, "metric "+name[1])
			for _, label := range quotedInManual.FindAllStringSubmatch(row[2], -1) {
				lines = append(lines, "metric "+name[1]+" has the label "+label[1])
			}
		}
	}
	return lines
}

// ask sends a body that is not JSON, so that no call is carried out.
func (s *server) ask(method, path, token string) *httptest.ResponseRecorder {
	return s.send(method, path, token, "?")
}

func (s *server) send(method, path, token, body string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequestWithContext(s.t.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	s.ServeHTTP(answer, request)
	return answer
}

func routed(answer *httptest.ResponseRecorder) bool {
	return answer.Code != http.StatusMethodNotAllowed && answer.Body.String() != "404 page not found\n"
}

// inSource returns what a pattern's group matches in the Go files below some internal folders, without their tests.
func inSource(t *testing.T, pattern *regexp.Regexp, folders ...string) (found []string) {
	for _, folder := range folders {
		must(t, filepath.WalkDir(filepath.Join(root, "internal", folder), func(file string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
				return err
			}
			for _, match := range pattern.FindAllStringSubmatch(read(t, file), -1) {
				found = append(found, match[1])
			}
			return nil
		}))
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
