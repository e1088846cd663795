package cli

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
)

// maxPEM limits the size in bytes of a certificate file or a key file.
const maxPEM = 1 << 20

// certificateLoader serves the certificate in a pair of PEM files. It reads them at each handshake,
// which is cheap compared with the handshake itself. That way it notices a renewal whether it was
// made in place, by a rename or through a link.
type certificateLoader struct {
	certFile, keyFile string
	log               *slog.Logger

	mu        sync.Mutex
	pem       []byte           // The contents of both files when they were last read.
	current   *tls.Certificate // The last certificate that was valid.
	lastError string           // The last error that was logged. A renewal clears it.
}

// tlsConfig returns nil if no certificate was given. The configuration offers only HTTP/1.1, which
// a WebSocket needs.
func (c *serveCommand) tlsConfig(log *slog.Logger) (*tls.Config, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil, nil
	}
	cert := &certificateLoader{certFile: c.TLSCert, keyFile: c.TLSKey, log: log}
	if _, err := cert.refresh(); err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key take a certificate and its private key, "+
			"as PEM files: %w", err)
	}
	return &tls.Config{GetCertificate: cert.get, NextProtos: []string{"http/1.1"}}, nil
}

// get returns the certificate for a handshake. While the files are invalid, as they are halfway
// through a renewal, it returns the old one.
func (c *certificateLoader) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	renewed, err := c.refresh()
	switch {
	case renewed:
		c.lastError = ""
		c.log.Info("the certificate was renewed", "file", c.certFile)
	case err != nil && err.Error() != c.lastError:
		c.lastError = err.Error()
		c.log.Warn("the certificate's files cannot be used, so the old one is still served", "error", err)
	}
	return c.current, nil
}

// refresh reads the files, and reports whether they hold a new and valid certificate.
func (c *certificateLoader) refresh() (renewed bool, err error) {
	cert, certErr := readPEM(c.certFile)
	key, keyErr := readPEM(c.keyFile)
	if err := errors.Join(certErr, keyErr); err != nil {
		return false, err
	}
	pem := bytes.Join([][]byte{cert, key}, []byte{0})
	if bytes.Equal(pem, c.pem) {
		return false, nil
	}
	c.pem = pem
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return false, err
	}
	c.current = &pair
	return true, nil
}

func readPEM(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPEM+1))
	if len(text) > maxPEM {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a PEM file", name, maxPEM>>20)
	}
	return text, err
}
