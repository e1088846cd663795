package client

import (
	"context"
	"net"
	"net/http"
	"time"
)

// Options are the choices that a client can make when it connects.
type Options struct {
	// Params go to the game's Route and OnAdmit.
	Params map[string]string
	// Token is an account's, or a guest's from [Client.Token]. Without one, the player is a new guest.
	Token string
	// FreshToken, if set, is asked for an account's token before each connection, in place of Token. If it fails,
	// so does that attempt. It must return when ctx ends.
	FreshToken func(ctx context.Context) (string, error)
	// GuestToken names a guest to link to the account, which then has the guest's character.
	GuestToken string
	// Spectator asks to see a world without having a body in it.
	Spectator bool
	// NoDecode has the client count updates without reading them, once a world is in view, which is much cheaper for a bot
	// that only sends inputs. Its view stands still, it gets no messages, and it cannot send commands.
	NoDecode bool
	// Patience is how long the client tries to come back after losing its connection. The default is two minutes.
	// If it is negative, the client ends with its first connection.
	Patience time.Duration
	// Transport forces one. By default the client uses WebTransport where it works, and otherwise WebSocket.
	Transport Transport
	// HTTPClient opens WebSockets, and WebTransport trusts the certificates that it does. The default is [http.DefaultClient].
	HTTPClient *http.Client
	// ListenUDP opens the socket of each WebTransport connection, which the client closes. The default takes any port.
	ListenUDP func() (net.PacketConn, error)
	// OnUpdate is called after each update, by whatever reads them, so it must not wait.
	OnUpdate func()
	// OnAnnouncement is called on that goroutine with what an operator says to the players.
	OnAnnouncement func(text string)
	// OnState is called likewise, and never at the same time, when a client that has been in its world changes state. cause is nil
	// for [Connected], and otherwise says why.
	OnState func(state State, cause error)
}
