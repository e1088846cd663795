package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// parseServe reads the flags of serve, and runs nothing.
func parseServe(t *testing.T, flags string) (*serveCommand, error) {
	var grammar struct {
		Serve serveCommand `cmd:""`
	}
	parser, err := kong.New(&grammar, kong.DefaultEnvars("ORRERY"))
	must(t, err)
	_, err = parser.Parse(strings.Fields("serve " + flags))
	return &grammar.Serve, err
}

func TestDomainIsServedOnPort443UnlessAnAddressIsGiven(t *testing.T) {
	wantAddr := func(flags, want string) {
		t.Helper()
		c, err := parseServe(t, flags)
		if err != nil || c.Addr != want {
			t.Errorf("%q listens on %s, want %s: %v", flags, c.Addr, want, err)
		}
	}
	t.Setenv("ORRERY_DOMAIN", "")
	wantAddr("", "127.0.0.1:7777")
	wantAddr("--domain game.test", ":443")
	wantAddr("--domain game.test --addr 127.0.0.1:7777", "127.0.0.1:7777")
	t.Setenv("ORRERY_ADDR", ":8443")
	wantAddr("--domain game.test", ":8443")
}

func TestDomainsAreSpeltAsClientsSendThem(t *testing.T) {
	c, err := parseServe(t, "--domain Game.Test. --domain game.test,bücher.test")
	if want := []string{"game.test", "xn--bcher-kva.test"}; err != nil || !slices.Equal(c.Domain, want) {
		t.Errorf("got %q and %v, want %q", c.Domain, err, want)
	}
}

func TestFlagsThatCouldGetNoCertificateAreRefused(t *testing.T) {
	const notAName = "is not a domain name"
	for flags, want := range map[string]string{
		"--domain https://game.test":                        notAName,
		"--domain game.test:443":                            notAName,
		"--domain *.game.test":                              notAName,
		"--domain game..test":                               notAName,
		"--domain localhost":                                notAName,
		"--domain 127.0.0.1":                                notAName,
		"--domain game.test --tls-cert a --tls-key b":       "leave out --tls-cert",
		"--domain game.test --acme-directory http://a.test": "takes an https URL",
		"--domain game.test --acme-email ops":               "takes one address",
		"--acme-email ops@game.test":                        "go with --domain",
		strings.Repeat("--domain game.test ", 101):          "the limit is 100",
	} {
		if _, err := parseServe(t, flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", flags, err, want)
		}
	}
}
