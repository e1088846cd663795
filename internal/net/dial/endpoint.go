package dial

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/net/wire"
)

const maxEndpointInfo = 4 << 10 // bytes

// endpointInfo is a server's description of how to reach its WebTransport endpoint.
type endpointInfo wire.Endpoint

// fetchEndpointInfo is called for every dial, because a server that has restarted has another
// certificate.
func (d *Dialer) fetchEndpointInfo(ctx context.Context) (o endpointInfo, err error) {
	address := d.Page.JoinPath("orrery/webtransport")
	address.Scheme = "http"
	if isSecure(d.Page) {
		address.Scheme = "https"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return o, err
	}
	request.Close = true
	response, err := cmp.Or(d.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return o, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return o, fmt.Errorf("the server does not offer WebTransport; it answered %s", response.Status)
	}
	body := io.LimitReader(response.Body, maxEndpointInfo)
	if err := json.NewDecoder(body).Decode(&o); err != nil {
		return o, fmt.Errorf("reading the server's offer of WebTransport: %w", err)
	}
	return o, nil
}

func isSecure(page *url.URL) bool { return page.Scheme == "https" || page.Scheme == "wss" }

func (o endpointInfo) address(page *url.URL) *url.URL {
	port := cmp.Or(page.Port(), "80")
	if o.Port != 0 {
		port = strconv.Itoa(o.Port)
	} else if page.Port() == "" && isSecure(page) {
		port = "443"
	}
	host := cmp.Or(strings.Trim(o.Host, "[]"), page.Hostname())
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(host, port), Path: "/orrery/connect"}
}

// tlsConfig accepts the certificates with the listed hashes. If there are none, it accepts those
// that the HTTP client would.
func (o endpointInfo) tlsConfig(client *http.Client, host string) *tls.Config {
	config := &tls.Config{}
	roundTripper := cmp.Or(cmp.Or(client, http.DefaultClient).Transport, http.DefaultTransport)
	if web, ok := roundTripper.(*http.Transport); ok && web.TLSClientConfig != nil {
		config = web.TLSClientConfig.Clone()
	}
	config.NextProtos = []string{"h3"}
	config.ServerName = cmp.Or(config.ServerName, host)
	if len(o.Hashes) > 0 {
		// The check of the hash replaces the check of the chain.
		config.InsecureSkipVerify = true
		config.VerifyPeerCertificate = nil
		config.VerifyConnection = func(state tls.ConnectionState) error {
			got := sha256.Sum256(state.PeerCertificates[0].Raw)
			matches := func(hash []byte) bool { return bytes.Equal(hash, got[:]) }
			if !slices.ContainsFunc(o.Hashes, matches) {
				return errors.New("the server's certificate is not one that it offered")
			}
			return nil
		}
	}
	return config
}
