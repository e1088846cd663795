package certificates

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// maxNames is the most names that one server keeps certificates for.
const maxNames = 100

// ParseNames checks domain names, and returns each once, as a client would send it.
func ParseNames(given []string) (names []string, err error) {
	if len(given) > maxNames {
		return nil, fmt.Errorf("there are %d names, and the limit is %d", len(given), maxNames)
	}
	profile := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))
	for _, text := range given {
		name, err := profile.ToASCII(strings.TrimSuffix(text, "."))
		_, notAddress := netip.ParseAddr(name)
		if err != nil || notAddress == nil || !strings.Contains(name, ".") {
			return nil, fmt.Errorf("%q is not a domain name such as play.example.com, "+
				"with no scheme, port or wildcard", text)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}
