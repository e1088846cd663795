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
)

const maxEndpointInfo = 4 << 10 // bytes

// endpointInfo is how a server says that its WebTransport is reached. What it leaves out is as for the page.
type endpointInfo struct {
	Host   string   `json:"host"`
	Port   int      `json:"port"`
	Hashes [][]byte `json:"hashes"` // of the certificates to accept, if they are self-made
}

// fetchEndpointInfo gets the offer afresh, since a server that has restarted has another certificate.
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
	if err := json.NewDecoder(io.LimitReader(response.Body, maxEndpointInfo)).Decode(&o); err != nil {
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
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(cmp.Or(strings.Trim(o.Host, "[]"), page.Hostname()), port), Path: "/orrery/connect"}
}

// tlsConfig accepts the offered certificates, or if there are none, those that the HTTP client would.
func (o endpointInfo) tlsConfig(client *http.Client, host string) *tls.Config {
	config := &tls.Config{}
	if web, ok := cmp.Or(cmp.Or(client, http.DefaultClient).Transport, http.DefaultTransport).(*http.Transport); ok && web.TLSClientConfig != nil {
		config = web.TLSClientConfig.Clone()
	}
	config.NextProtos, config.ServerName = []string{"h3"}, cmp.Or(config.ServerName, host)
	if len(o.Hashes) > 0 {
		config.InsecureSkipVerify, config.VerifyPeerCertificate = true, nil // the hash stands in for the chain
		config.VerifyConnection = func(state tls.ConnectionState) error {
			got := sha256.Sum256(state.PeerCertificates[0].Raw)
			if !slices.ContainsFunc(o.Hashes, func(hash []byte) bool { return bytes.Equal(hash, got[:]) }) {
				return errors.New("the server's certificate is not one that it offered")
			}
			return nil
		}
	}
	return config
}
