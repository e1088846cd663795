package certificates_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/internal/server/certificates"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/memory"
)

const name = "game.test"

func manage(t *testing.T, directory string, saves store.Store, log *logText) *certificates.Manager {
	m := certificates.Start(t.Context(), certificates.Config{
		Names:     []string{name},
		Directory: directory,
		Store:     saves,
		Log:       slog.New(slog.NewTextHandler(log, nil)),
	})
	t.Cleanup(m.Stop)
	return m
}

func listen(t *testing.T, address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// serveOn shakes hands with a manager's certificates, and returns the listener's address.
func serveOn(listener net.Listener, m *certificates.Manager) string {
	web := &http.Server{ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)}
	go func() { _ = web.Serve(tls.NewListener(listener, m.TLSConfig())) }()
	return listener.Addr().String()
}

func TestNodesShareOneOrderWhicheverIsChallenged(t *testing.T) {
	a := startAuthority(t, time.Hour)
	saves, log := memory.New(), &logText{}
	challenged := listen(t, a.gameAddr)
	first := serveOn(listen(t, "127.0.0.1:0"), manage(t, a.directory, saves, log))
	log.await(t, "ordering a certificate")
	second := serveOn(challenged, manage(t, a.directory, saves, log))
	if a.awaitOther(t, first, name, "") != a.awaitOther(t, second, name, "") {
		t.Error("the nodes have different certificates")
	}
	log.want(t, "ordering a certificate", 1)
}

func TestCertificateIsRenewedWithoutARestart(t *testing.T) {
	a := startAuthority(t, 6*time.Second)
	listener := listen(t, a.gameAddr)
	address := serveOn(listener, manage(t, a.directory, memory.New(), &logText{}))
	a.awaitOther(t, address, name, a.awaitOther(t, address, name, ""))
}

func TestFailedChallengeIsExplainedAndARestartTriesAgain(t *testing.T) {
	a := startAuthority(t, time.Hour)
	saves, log := memory.New(), &logText{}
	unreachable := manage(t, a.directory, saves, log)
	log.await(t, "could not get a certificate")
	log.want(t, "urn:ietf:params:acme:error:", 1)
	unreachable.Stop()

	listener := listen(t, a.gameAddr)
	a.awaitOther(t, serveOn(listener, manage(t, a.directory, saves, log)), name, "")
}

func TestDamagedEntriesAreReplaced(t *testing.T) {
	a := startAuthority(t, time.Hour)
	saves := memory.New()
	for entry, data := range map[string]string{
		"account ":                  "nonsense",
		"certificate " + name + " ": `{"pem": "nonsense", "renewAt": "2999-01-01T00:00:00Z"}`,
	} {
		must(t, saves.SwapCertificate(t.Context(), entry+a.directory, nil, []byte(data)))
	}
	listener := listen(t, a.gameAddr)
	a.awaitOther(t, serveOn(listener, manage(t, a.directory, saves, &logText{})), name, "")
}

// refusing is an authority that refuses every request after a second, without a network.
type refusing struct{}

func (refusing) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(time.Second)
	answer := httptest.NewRecorder()
	answer.WriteHeader(http.StatusForbidden)
	return answer.Result(), nil
}

// withRefusingAuthority runs a test on a fake clock.
func withRefusingAuthority(t *testing.T, test func(t *testing.T, directory string)) {
	defer func(usual http.RoundTripper) { http.DefaultTransport = usual }(http.DefaultTransport)
	http.DefaultTransport = refusing{}
	synctest.Test(t, func(t *testing.T) { test(t, "https://127.0.0.1:1/dir") })
}

func TestNodesTogetherOrderEverMoreRarelyWhileOrdersFail(t *testing.T) {
	withRefusingAuthority(t, func(t *testing.T, directory string) {
		const nodes = 3
		saves, log := memory.New(), &logText{}
		for range nodes {
			manage(t, directory, saves, log)
		}
		time.Sleep(time.Hour)
		log.want(t, "ordering a certificate", 5)
		time.Sleep(10 * 64 * time.Minute)
		log.want(t, "ordering a certificate", 15)
	})
}

func TestOrderOfANodeThatDiedIsTakenOver(t *testing.T) {
	withRefusingAuthority(t, func(t *testing.T, directory string) {
		saves, log := memory.New(), &logText{}
		until := time.Now().Add(time.Minute).Format(time.RFC3339)
		claim := []byte(`{"order": {"id": "other", "until": "` + until + `"}}`)
		must(t, saves.SwapCertificate(t.Context(), "certificate "+name+" "+directory, nil, claim))
		manage(t, directory, saves, log)
		time.Sleep(58 * time.Second)
		log.want(t, "ordering a certificate", 0)
		time.Sleep(4 * time.Second)
		log.want(t, "ordering a certificate", 1)
	})
}

// forgetful is a store that refuses to take a certificate.
type forgetful struct{ store.Store }

func (s forgetful) SwapCertificate(ctx context.Context, name string, old, next []byte) error {
	if bytes.Contains(next, []byte("BEGIN CERTIFICATE")) {
		return errors.New("the disk is full")
	}
	return s.Store.SwapCertificate(ctx, name, old, next)
}

func TestCertificateIsServedThoughTheStoreRefusesIt(t *testing.T) {
	a := startAuthority(t, time.Hour)
	listener, log := listen(t, a.gameAddr), &logText{}
	address := serveOn(listener, manage(t, a.directory, forgetful{memory.New()}, log))
	log.await(t, "the disk is full")
	a.awaitOther(t, address, name, "")
}
