package integration_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// A program may serve the default mux in public, and /debug/vars shows its command line.
func TestImportingTheEngineAddsNoDebugRoutesToTheDefaultMux(t *testing.T) {
	for _, path := range []string{"/debug/vars", "/debug/pprof/cmdline", "/debug/requests"} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
		_, pattern := http.DefaultServeMux.Handler(request)
		wantEqual(t, "the route for "+path, pattern, "")
	}
}
