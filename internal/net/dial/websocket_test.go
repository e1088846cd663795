package dial

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestARefusedWebSocketGivesTheServersReason(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "too many from this address", http.StatusTooManyRequests)
	}))
	defer server.Close()
	page, _ := url.Parse(server.URL)
	if _, err := (&Dialer{Page: page}).WebSocket(t.Context()); err == nil || !strings.HasSuffix(err.Error(), `429: "too many from this address"`) {
		t.Fatal(err)
	}
}
