package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/orrery/orrery/client"
)

func TestListOfWorldsHasALimit(t *testing.T) {
	for size, fits := range map[int]bool{16 << 20: true, 16<<20 + 1: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "[{}"+strings.Repeat(" ", size-4)+"]")
		}))
		listed, err := client.ListWorlds(t.Context(), server.URL, client.Options{})
		server.Close()
		if fits && len(listed) != 1 || !fits && (err == nil || !strings.Contains(err.Error(), "limit of 16 MiB")) {
			t.Errorf("of %d bytes, got %v and %v", size, listed, err)
		}
	}
}
