// Package certificates gets TLS certificates from an authority by ACME, and renews them.
//
// Everything is kept in the game's store, so it outlives a restart and is shared by the nodes of a
// cluster. One node at a time orders a name's certificate. Any node can answer the authority's
// challenge, which is a TLS handshake on port 443 (RFC 8737).
package certificates

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/mholt/acmez/v3"

	"github.com/orrery/orrery/internal/storage/store"
)

// Config says which certificates to keep.
type Config struct {
	// Names has at least one name, and has been through ParseNames. The first is served to a client
	// that asks for none of them.
	Names     []string
	Directory string // The URL of the authority's ACME directory.
	Email     string // Where the authority may write to. It may be empty.
	Store     store.Store
	Log       *slog.Logger
}

// Manager keeps a certificate for each of some names.
type Manager struct {
	domains []*domain
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start loads the stored certificates, and gets the others in the background. The caller must be
// listening already, since the authority will soon connect.
func Start(ctx context.Context, config Config) *Manager {
	m := &Manager{}
	ctx, m.cancel = context.WithCancel(ctx)
	for _, name := range config.Names {
		d := newDomain(&config, name)
		stored, _ := d.load(ctx) // If this fails, run tries again and reports it.
		d.retryAtStart = stored.RetryAt
		m.domains = append(m.domains, d)
		m.running.Go(func() { d.run(ctx) })
	}
	return m
}

// Stop gives up any order, and ends the renewals. The certificates are still served. It is called
// before the store is closed.
func (m *Manager) Stop() {
	m.cancel()
	m.running.Wait()
}

// TLSConfig serves the certificates for HTTP/1.1, and answers the authority's challenges.
func (m *Manager) TLSConfig() *tls.Config {
	return &tls.Config{
		GetCertificate: m.certificate,
		NextProtos:     []string{"http/1.1", acmez.ACMETLS1Protocol},
	}
}

// certificate never orders one, so no client can use up the authority's limits.
func (m *Manager) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	asked := func(d *domain) bool { return strings.EqualFold(d.name, hello.ServerName) }
	d := m.domains[max(slices.IndexFunc(m.domains, asked), 0)]
	if slices.Equal(hello.SupportedProtos, []string{acmez.ACMETLS1Protocol}) {
		return d.answerChallenge(hello.Context())
	}
	certificate := d.current.Load()
	if certificate == nil {
		return nil, fmt.Errorf("there is no certificate for %s yet", d.name)
	}
	return certificate, nil
}
