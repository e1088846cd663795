package coordinator

import (
	"errors"
	"net"
	"net/url"
	"strings"
)

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// CheckAdvertise returns a node's address as the other nodes are to have it.
func CheckAdvertise(address string) (string, error) {
	u, err := url.Parse(address)
	valid := err == nil &&
		defaultPorts[u.Scheme] != "" &&
		u.Hostname() != "" &&
		!net.ParseIP(u.Hostname()).IsUnspecified() &&
		u.User == nil &&
		!strings.ContainsAny(address, "?#")
	if !valid {
		return "", errors.New("--advertise takes the address at which players reach this very node, " +
			"as in https://node1.example.com or http://10.0.0.1:7777")
	}
	return strings.TrimSuffix(u.String(), "/"), nil
}

// allowOrigin lets the pages of a node connect to this one.
func (c *Coordinator) allowOrigin(address string) {
	if u, err := url.Parse(strings.ToLower(address)); err == nil {
		c.origins.Store(u.Scheme+"://"+strings.TrimSuffix(u.Host, defaultPorts[u.Scheme]), true)
	}
}

// IsNodeOrigin implements core.Membership.
func (c *Coordinator) IsNodeOrigin(origin string) bool {
	_, known := c.origins.Load(strings.ToLower(origin))
	return known
}
