package simulation_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
	"github.com/orrery/orrery/test/simulation/network"
)

// player is a person, who logs in again whenever their client ends.
type player struct {
	*story
	name      string
	host      *network.Host
	transport client.Transport
	spectator bool

	id      sim.PlayerID
	token   string
	client  *client.Client // the latest
	updated time.Time
	gone    bool
	hexed   bool // A system's panic has disconnected them, and they are not back yet.
}

// excusable are the reasons for which a server may end or refuse a client that has done nothing wrong.
var excusable = []string{"replaced", "closed", "kicked", "denied", "full", "busy", "shutdown", "crashed", "timeout", "moved"}

func (s *story) newPlayer(i int, transport client.Transport) *player {
	p := &player{
		story: s, name: []string{"ann", "bob", "cy", "di"}[i], host: s.network.Add(fmt.Sprint("198.51.100.", 1+i)),
		transport: transport, spectator: i == 3,
	}
	p.host.Delay = upTo(80 * time.Millisecond)
	go p.live()
	return p
}

func (p *player) live() {
	for ; !p.gone; time.Sleep(upTo(700 * time.Millisecond)) {
		switch {
		case !p.playing():
			p.logIn()
		case !p.calm && !p.spectator:
			p.act()
		}
	}
}

func (p *player) playing() bool { return p.client != nil && p.client.Err() == nil }

func (p *player) logIn() {
	var c *client.Client
	to, url := pick(destinations...), pick(p.sites...).url()
	if p.spectator {
		to = pick("town/a", "town/b")
	}
	p.note("%s logs in at %s for %s", p.name, url, to)
	c, err := client.Connect(context.Background(), p.game, url, client.Options{
		Token: p.token, Params: map[string]string{"world": to}, Spectator: p.spectator, Transport: p.transport,
		HTTPClient: &http.Client{Transport: &http.Transport{DialContext: p.host.Dial}},
		ListenUDP:  func() (net.PacketConn, error) { return p.host.ListenUDP(0), nil },
		OnUpdate: func() {
			if c != nil {
				p.see(c)
			}
		},
		OnState: func(state client.State, cause error) {
			p.note("%s is %v: %v", p.name, state, cause)
			p.count("client " + state.String())
			p.excuse(cause)
			p.checkRidesOut(cause)
			p.followHex(state, cause)
		},
	})
	if err != nil {
		p.note("%s could not log in: %v", p.name, err)
		p.excuse(err)
		return
	}
	if p.id == "" {
		p.id, p.token = c.Player(), c.Token()
	}
	p.note("%s is %s, in %s", p.name, p.id, c.View().World())
	client.OnMessage(c, func(_ sim.Entity, receipt Receipt) { p.receive(receipt) })
	p.client = c
	if p.gone {
		c.Close()
	}
}

func (p *player) excuse(cause error) {
	if refusal, ok := errors.AsType[*client.Error](cause); ok && !slices.Contains(excusable, refusal.Code) {
		p.fail("goodbyes", "%s was sent away: %v", p.name, cause)
	}
}

func (p *player) followHex(state client.State, cause error) {
	if p.hexed && state == client.Connected {
		p.count("player back after a system's panic")
	}
	refusal, refused := errors.AsType[*client.Error](cause)
	p.hexed = refused && strings.Contains(refusal.Reason, "failed on this player")
}

func (p *player) act() {
	view := p.client.View()
	deed := Deed{To: pick(destinations...)}
	switch roll := rand.N(100); {
	case roll < 15:
		go p.client.Input(motion.Steering{X: rand.Float64() - 0.5, Y: rand.Float64() - 0.5}) //nolint:errcheck // it fails only if the client has ended
		return
	case roll < 16:
		deed.Verb = pick("close", "sulk")
	case roll < 36:
		deed.Verb = pick("travel", "travel", "travel", "lead", "queue", "queue", "home")
	case roll < 55:
		deed.Verb = pick("wave", "wave", "jump", "side")
	default:
		deed = p.chooseTrade(view)
	}
	for _, f := range p.flaws {
		f.spoil(p, &deed)
	}
	p.send(deed, rand.N(2) == 0)
}

func (p *player) chooseTrade(view *client.View) Deed {
	var tags []string
	for _, item := range client.All[Item](view) {
		tags = append(tags, item.Tag)
	}
	if len(tags) == 0 || rand.N(6) == 0 {
		return Deed{Verb: "mint"}
	}
	verb := pick("take", "take", "drop", "send", "send", "give", "give", "toss", "wrap", "relay")
	deed := Deed{Verb: verb, To: pick(lasting...), Item: pick(tags...)}
	if friend := pick(p.players...); deed.Verb == "give" && friend.id != "" && !friend.spectator {
		deed.To = string(friend.id)
	} else if deed.Verb == "give" {
		deed.To = string(p.id)
	}
	return deed
}
