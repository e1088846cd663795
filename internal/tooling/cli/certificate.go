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

// maxPEM is the most bytes in either file.
const maxPEM = 1 << 20

// certificate follows a pair of PEM files. They are read at each handshake, which costs little beside the handshake,
// and sees a renewal however it was made: in place, by a rename or through a link.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu        sync.Mutex
	pem       []byte           // both files, as last tried
	current   *tls.Certificate // the last that could be used
	complaint string           // the last one logged, until a renewal
}

// tlsConfig offers HTTP/1.1 alone, since a WebSocket needs it. It is nil without a certificate.
func (c *serveCommand) tlsConfig(log *slog.Logger) (*tls.Config, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil, nil
	}
	cert := &certificate{certFile: c.TLSCert, keyFile: c.TLSKey, log: log}
	if _, err := cert.refresh(); err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key take a certificate and its private key, as PEM files: %w", err)
	}
	return &tls.Config{GetCertificate: cert.get, NextProtos: []string{"http/1.1"}}, nil
}

// get keeps to the old certificate while the files are of no use, as they are halfway through a renewal.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch renewed, err := c.refresh(); {
	case renewed:
		c.complaint = ""
		c.log.Info("the certificate was renewed", "file", c.certFile)
	case err != nil && err.Error() != c.complaint:
		c.complaint = err.Error()
		c.log.Warn("the certificate's files cannot be used, so the old one is still served", "error", err)
	}
	return c.current, nil
}

func (c *certificate) refresh() (renewed bool, err error) {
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
