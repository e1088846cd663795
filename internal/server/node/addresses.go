package node

import (
	"errors"
	"net"
	"net/url"
	"strings"
)

// CheckAdvertise returns a node's address as the others are to have it.
func CheckAdvertise(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || net.ParseIP(u.Hostname()).IsUnspecified() ||
		u.User != nil || strings.ContainsAny(address, "?#") {
		return "", errors.New("--advertise takes the address at which players reach this very node, as in https://node1.example.com or http://10.0.0.1:7777")
	}
	return strings.TrimSuffix(u.String(), "/"), nil
}

// allow lets the pages of a node connect.
func (m *member) allow(address string) {
	if u, err := url.Parse(strings.ToLower(address)); err == nil {
		m.origins.Store(u.Scheme+"://"+strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]), true)
	}
}

func (m *member) allows(origin string) bool {
	_, known := m.origins.Load(strings.ToLower(origin))
	return known
}
