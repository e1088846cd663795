package integration_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
)

// certify makes a certificate for loopback, and returns its files and a pool that trusts it.
func certify(t *testing.T) (certFile, keyFile string, pool *x509.CertPool) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	certFile, keyFile, pool = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem"), x509.NewCertPool()
	cert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	pool.AppendCertsFromPEM(cert)
	must(t, os.WriteFile(certFile, cert, 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile, pool
}

func TestServeWithACertificateIsPlayedOverTLS(t *testing.T) {
	cert, key, pool := certify(t)
	t.Setenv("ORRERY_TLS_KEY", key)
	p := newProgram(t)
	ctx, interrupt := context.WithCancel(t.Context())
	served := inBackground(func() error { p.wantExit(ctx, 0, "--addr", "127.0.0.1:0", "--tls-cert", cert); return nil })
	defer func() { interrupt(); must(t, <-served) }()
	_, url, _ := strings.Cut(strings.TrimSpace(p.stderr.await(t, "url=https://127.0.0.1:")), "url=")

	browser := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: pool}, ForceAttemptHTTP2: true}
	ann, err := client.Connect(t.Context(), p.Game, url, client.Options{HTTPClient: &http.Client{Transport: browser}, Patience: -1})
	must(t, err)
	defer ann.Close()
	must(t, ann.Command(t.Context(), Order{Verb: "add", N: 1}))
	interrupt()
	wantError(t, ending(t, ann), shutDown)
}

func TestCertificateThatCannotBeUsedStopsTheStartAndSaysWhy(t *testing.T) {
	cert, key, _ := certify(t)
	_, otherKey, _ := certify(t)
	for want, c := range map[string]struct {
		status int
		args   []string
	}{
		"must be used together": {2, []string{"--tls-cert", cert}},
		"missing.pem":           {1, []string{"--tls-cert", cert, "--tls-key", filepath.Join(t.TempDir(), "missing.pem")}},
		"does not match":        {1, []string{"--tls-cert", cert, "--tls-key", otherKey}},
		"switched":              {1, []string{"--tls-cert", key, "--tls-key", cert}},
	} {
		p := newProgram(t)
		p.wantExit(ended(t), c.status, append(c.args, "--addr", "127.0.0.1:0")...)
		wantText(t, p.stderr.String(), "--tls-key", want)
	}
}

func TestRenewedCertificateIsServedWithoutARestart(t *testing.T) {
	cert, key, before := certify(t)
	newCert, newKey, after := certify(t)
	p := newProgram(t)
	ctx, interrupt := context.WithCancel(t.Context())
	served := inBackground(func() error {
		p.wantExit(ctx, 0, "--addr", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key)
		return nil
	})
	defer func() { interrupt(); must(t, <-served) }()
	_, address, _ := strings.Cut(p.stderr.await(t, "msg=serving"), "url=https://")
	shakeHands := func(trusted *x509.CertPool) {
		t.Helper()
		conn, err := tls.Dial("tcp", strings.Fields(address)[0], &tls.Config{RootCAs: trusted})
		must(t, err)
		must(t, conn.Close())
	}

	must(t, os.Remove(cert))
	shakeHands(before)
	shakeHands(before)
	must(t, os.Rename(newCert, cert))
	shakeHands(before)
	wantEqual(t, "warnings, of a missing file and of the wrong key", p.stderr.count("the old one is still served"), 2)
	must(t, os.Rename(newKey, key))
	shakeHands(after)
	shakeHands(after)
	wantEqual(t, "renewals", p.stderr.count("was renewed"), 1)
}
