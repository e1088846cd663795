package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/mail"
	"net/url"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/server/certificates"
	"github.com/orrery/orrery/internal/storage/store"
)

const letsEncrypt = "https://acme-v02.api.letsencrypt.org/directory"

// DomainFlags are the flags with which serve gets its own certificates.
type DomainFlags struct {
	Domain        []string `help:"Domain name to serve HTTPS for, with a certificate that is got and renewed automatically. This accepts the authority's terms. May be repeated." placeholder:"NAME"`
	ACMEDirectory string   `name:"acme-directory" help:"ACME directory of the authority for --domain. The default is Let's Encrypt's." placeholder:"URL"`
	ACMEEmail     string   `name:"acme-email" help:"Address at which that authority may write to you." placeholder:"ADDRESS"`
}

// parseDomains checks the flags, and puts the names in the form that clients send.
func (f *DomainFlags) parseDomains() (err error) {
	f.Domain, err = certificates.ParseNames(f.Domain)
	if err != nil {
		return fmt.Errorf("--domain: %w", err)
	}
	if len(f.Domain) == 0 && f.ACMEDirectory+f.ACMEEmail != "" {
		return errors.New("--acme-directory and --acme-email go with --domain")
	}
	if f.ACMEDirectory != "" {
		directory, err := url.Parse(f.ACMEDirectory)
		if err != nil || directory.Scheme != "https" || directory.Host == "" {
			return fmt.Errorf("--acme-directory takes an https URL, such as %s", letsEncrypt)
		}
	}
	if f.ACMEEmail != "" {
		address, err := mail.ParseAddress(f.ACMEEmail)
		if err != nil || address.Address != f.ACMEEmail {
			return errors.New("--acme-email takes one address, such as ops@example.com")
		}
	}
	return nil
}

// manageCertificates starts to keep a certificate for each domain, of which there is at least one.
func (f *DomainFlags) manageCertificates(
	ctx context.Context, saves store.Store, log *slog.Logger,
) *certificates.Manager {
	return certificates.Start(ctx, certificates.Config{
		Names:     f.Domain,
		Directory: cmp.Or(f.ACMEDirectory, letsEncrypt),
		Email:     f.ACMEEmail,
		Store:     saves,
		Log:       log,
	})
}

// domainURL returns the address of the game's page under its first domain.
func (f *DomainFlags) domainURL(listener net.Listener) string {
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	return "https://" + strings.TrimSuffix(net.JoinHostPort(f.Domain[0], port), ":443")
}
