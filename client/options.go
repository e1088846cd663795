package client

import (
	"context"
	"net"
	"net/http"
	"time"
)

// Options configures a client. The zero value joins as a new guest.
type Options struct {
	// Params are passed to the game's Route and OnAdmit.
	Params map[string]string
	// Token is an account's token, or a guest's token from [Client.Token]. If it is empty, the
	// player is a new guest.
	Token string
	// FreshToken, if set, is called before each connection to get an account's token, which
	// replaces Token. If it returns an error, that attempt to connect fails. It must return when
	// ctx ends.
	FreshToken func(ctx context.Context) (string, error)
	// GuestToken is the token of a guest to link to the account. The account then plays as the
	// guest's character.
	GuestToken string
	// Spectator asks to watch a world without playing in it.
	Spectator bool
	// NoDecode makes the client acknowledge updates without decoding them, once the first view has
	// arrived. That is much cheaper for a bot that only sends inputs. The view no longer changes,
	// no messages are delivered, and commands cannot be sent.
	NoDecode bool
	// Patience is how long the client keeps trying to reconnect after it loses its connection. The
	// default is two minutes. If it is negative, the client never reconnects.
	Patience time.Duration
	// Transport forces the use of one transport. By default the client connects by WebSocket,
	// and the server moves its updates to WebTransport when the link loses packets or there is CPU
	// to spare.
	Transport Transport
	// HTTPClient is used to open WebSockets. WebTransport trusts the same certificates as it does.
	// The default is [http.DefaultClient].
	HTTPClient *http.Client
	// ListenUDP opens the socket for each WebTransport connection, and the client closes it. The
	// default uses any free port.
	ListenUDP func() (net.PacketConn, error)
	// OnUpdate is called after each update. It runs on the goroutine that reads updates, so it must
	// not block.
	OnUpdate func()
	// OnAnnouncement is called with each announcement that an operator makes to the players. It
	// must not block.
	OnAnnouncement func(text string)
	// OnState is called when the client's state changes after Connect has succeeded. cause says
	// why, and is nil for [Connected]. It must not block. OnUpdate, OnAnnouncement and OnState
	// never run at the same time.
	OnState func(state State, cause error)
}
