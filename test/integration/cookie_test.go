package integration_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery"
)

// askForGuest asks as a page of an origin does, of a server at game.example.com.
func (d *depot) askForGuest(origin, body string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(d.t.Context(), http.MethodPost, "https://game.example.com/orrery/guest/token", strings.NewReader(body))
	request.Header.Set("Origin", origin)
	for _, cookie := range cookies {
		request.AddCookie(cookie)
	}
	answer := httptest.NewRecorder()
	d.server.ServeHTTP(answer, request)
	return answer
}

func cookiesIn(answer *httptest.ResponseRecorder) []*http.Cookie {
	return (&http.Response{Header: answer.Header()}).Cookies()
}

const ownOrigin = "https://game.example.com"

func TestGuestsCookieIsGivenBackOnlyToItsProfileOnATrustedPage(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Origins = []string{"*", "https://www.example.com"}
		token := d.login("", "depot/a").Token()
		cookie := cookiesIn(d.askForGuest(ownOrigin, fmt.Sprintf(`{"tokens":["unknown",%q]}`, token)))[0]
		wantEqual(t, "the cookie is for TLS alone", cookie.Secure, true)
		gives := func(origin, body string) bool {
			return strings.Contains(d.askForGuest(origin, body, cookie).Body.String(), token)
		}
		wantEqual(t, "to the server's own page", gives(ownOrigin, `{}`), true)
		wantEqual(t, "to a named origin", gives("https://www.example.com", `{}`), true)
		wantEqual(t, "to any origin", gives("https://blog.example.com", `{}`), false)
		wantEqual(t, "to another profile", gives(ownOrigin, `{"profile":"2"}`), false)
		wantEqual(t, "the status for too many tokens", d.askForGuest(ownOrigin, `{"tokens":[`+strings.Repeat(`"a",`, 256)+`"a"]}`).Code, 400)
	})
}

// Whoever is on a player's network can forge a page at the game's host over plain HTTP. A browser that takes both
// schemes for one site sends the cookie with that page's requests to the real server.
func TestGuestsCookieFromTLSIsNotGivenToAPageWithout(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		const plain = "http://game.example.com"
		token := d.login("", "depot/a").Token()
		comesBack := func(from, to string) bool {
			cookie := cookiesIn(d.askForGuest(from, fmt.Sprintf(`{"tokens":[%q]}`, token)))[0]
			return strings.Contains(d.askForGuest(to, `{}`, cookie).Body.String(), token)
		}
		wantEqual(t, "from HTTPS to HTTP", comesBack(ownOrigin, plain), false)
		wantEqual(t, "from HTTP to HTTP", comesBack(plain, plain), true)
	})
}

func TestTooManyCookiesCostOneOfAnotherDataFolderAndNotAGuestOfThisOne(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		keep := func(cookies ...*http.Cookie) []*http.Cookie {
			return cookiesIn(d.askForGuest(ownOrigin, fmt.Sprintf(`{"tokens":[%q]}`, d.login("", "depot/a").Token()), cookies...))
		}
		cookies := keep()
		for i := range 15 {
			cookies = append(cookies, &http.Cookie{Name: fmt.Sprint("orrery-guest-", i), Value: "foreign"})
		}
		wantEqual(t, "cookies set with room for one more", len(keep(cookies[:15]...)), 1)
		ended := keep(cookies...)[1]
		wantEqual(t, "the cookie that is ended", fmt.Sprint(ended.Name, " ", ended.MaxAge), "orrery-guest-0 -1")
	})
}

func TestAnAddressMayHaveOnlyAsManyGuestTokensCheckedAsItMayLogIn(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Limits = orrery.Limits{ConnectionsPerAddress: 10, LoginsPerAddress: 10}
		token := d.login("", "depot/a").Token()
		one := fmt.Sprintf(`{"tokens":[%q]}`, token)
		var others string
		for i := range 29 {
			others += fmt.Sprintf(`"unknown%d",`, i)
		}
		many := fmt.Sprintf(`{"tokens":[%s%q]}`, others, token)
		// A browser with more tokens than the burst must still find its guest.
		wantText(t, d.askForGuest(ownOrigin, many).Body.String(), token)
		pass(2 * time.Second)
		wantEqual(t, "the status while it pays for those", d.askForGuest(ownOrigin, one).Code, 429)
		d.log.await(t, "guest look-up", "--logins-per-address")
		pass(time.Second)
		for range 10 {
			wantText(t, d.askForGuest(ownOrigin, one).Body.String(), token)
		}
		wantEqual(t, "the status after the burst", d.askForGuest(ownOrigin, one).Code, 429)
		wantEqual(t, "the status with nothing to check", d.askForGuest(ownOrigin, `{}`).Code, 200)
	})
}
