package httpapi

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/server/players"
)

// A page keeps its guest's token in localStorage, which Safari clears after seven days without a visit. A cookie that
// the server sets is spared, so each token has a copy in one.

const (
	// guestPath is a folder of its own. The cookies name no path, since the server may be mounted under any prefix, and
	// so a browser sends them to this folder alone.
	guestPath = "/orrery/guest/token"

	cookiePrefix    = "orrery-guest-"
	cookieLife      = 400 * 24 * time.Hour // The most that browsers allow. Each visit starts it again.
	maxGuestCookies = 16                   // They fit in the 8 KiB that nginx allows a header.
	maxGuestTokens  = 256                  // In one request.
	maxGuestRequest = 256 << 10            // Bytes.
)

// guestQuery is what a page has stored for one of its profiles, the newest token first.
type guestQuery struct {
	Profile string   `json:"profile"`
	Tokens  []string `json:"tokens"`
}

// guestAnswer has no token if the browser has no guest here.
type guestAnswer struct {
	Token string `json:"token,omitempty"`
}

// serveGuestToken answers with the newest of a browser's tokens that is a guest's here. It looks in the request and then
// in the cookies, and copies what it finds to a cookie.
func (h *Handler) serveGuestToken(w http.ResponseWriter, r *http.Request) {
	query, ok := h.readGuestQuery(w, r)
	if !ok {
		return
	}
	// Under --origin '*' any page may ask, but it is not given what another page's cookies hold.
	origin := r.Header.Get("Origin")
	useCookies := origin != "" && h.trusts(origin, r.Host)
	// Nor is a page over plain HTTP, which anybody on the player's network can forge, given those of a page over TLS.
	scheme, _, _ := strings.Cut(origin, ":")
	prefix := cookiePrefix + digest(scheme+":"+query.Profile) + "-"
	for _, cookie := range slices.Backward(r.Cookies()) { // Browsers send the oldest first.
		if len(query.Tokens) == 2*maxGuestTokens {
			break
		}
		ours := useCookies && strings.HasPrefix(cookie.Name, prefix)
		if ours && !slices.Contains(query.Tokens, cookie.Value) {
			query.Tokens = append(query.Tokens, cookie.Value)
		}
	}
	if len(query.Tokens) > 0 {
		if err := h.LimitGuestChecks(clientAddress(r), len(query.Tokens)); err != nil {
			http.Error(w, err.Error(), http.StatusTooManyRequests)
			return
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), players.LoginTimeout)
	defer cancel()
	token, err := h.Authenticator.FirstGuest(ctx, query.Tokens)
	if err != nil {
		if r.Context().Err() == nil {
			h.Log.Limited(slog.LevelError, "a login could not be checked", "", "error", err)
		}
		http.Error(w, "the server cannot reach its store; try again", http.StatusServiceUnavailable)
		return
	}
	if useCookies && token != "" {
		h.setGuestCookie(w, r, prefix+digest(token), token)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(guestAnswer{token})
}

// readGuestQuery answers a request that it cannot take, and reports false.
func (h *Handler) readGuestQuery(w http.ResponseWriter, r *http.Request) (query guestQuery, ok bool) {
	if !h.checkOrigin(w, r) {
		return query, false
	}
	h.allowCrossOrigin(w, r)
	w.Header().Set("Access-Control-Allow-Credentials", "true")
	w.Header().Set("Cache-Control", "no-store")
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this takes POST", http.StatusMethodNotAllowed)
		return query, false
	}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxGuestRequest)).Decode(&query)
	if err != nil || len(query.Tokens) > maxGuestTokens {
		advice := fmt.Sprintf("send JSON of at most %d KiB, with a profile and up to %d tokens", maxGuestRequest>>10, maxGuestTokens)
		http.Error(w, advice, http.StatusBadRequest)
		return query, false
	}
	return query, true
}

// setGuestCookie replaces no other token's cookie. If there are too many it ends the oldest, and those of other data
// folders before this server's own.
func (h *Handler) setGuestCookie(w http.ResponseWriter, r *http.Request, name, token string) {
	set := func(name, value string, maxAge int) {
		http.SetCookie(w, &http.Cookie{
			Name: name, Value: value, MaxAge: maxAge,
			HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
		})
	}
	set(name, token, int(cookieLife/time.Second))

	others := slices.DeleteFunc(r.Cookies(), func(cookie *http.Cookie) bool {
		return cookie.Name == name || !strings.HasPrefix(cookie.Name, cookiePrefix)
	})
	if len(others) < maxGuestCookies {
		return
	}
	foreign := slices.IndexFunc(others[:maxGuestCookies], func(cookie *http.Cookie) bool { return !h.Authenticator.IssuedToken(cookie.Value) })
	set(others[max(foreign, 0)].Name, "", -1)
}

// digest turns any text into a part of a cookie's name.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:6])
}
