package orrery_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/motion"
	"github.com/orrery/orrery/sim"
)

type (
	Guest    struct{ Name string }
	Order    struct{ Verb, Text string }
	Said     struct{ Text string }
	Rang     struct{ N int32 }
	Note     struct{ Text string }
	Question struct{ Text string }
	Response struct{ Text string }
)

var rules = sim.Game{
	Name:   "yard",
	Worlds: []sim.Kind{{Name: "yard", Systems: []sim.System{motion.Steer, motion.Move}}},
	Types: []sim.Type{
		motion.Types(),
		sim.Component[Guest]("guest", sim.Replicated),
		sim.Command[Order]("order"),
		sim.Message[Said]("said"),
		sim.Event[Rang]("rang"),
		sim.Event[Note]("note"),
		sim.Event[Question]("question"),
		sim.Event[Response]("response"),
	},
}

func ExampleOptions_route() {
	route := func(_ context.Context, login sim.Login) (sim.WorldID, error) {
		room := login.Params["room"]
		if room != "north" && room != "south" {
			return sim.WorldID{}, orrery.Refuse("choose north or south")
		}
		return sim.WorldID{Kind: "yard", Key: room}, nil
	}
	orrery.Main(rules, orrery.Options{Route: route})
}

func ExampleOptions_bot() {
	bot := func(ctx context.Context, c *client.Client) error {
		for {
			view, err := c.Next(ctx)
			if err != nil {
				return err
			}
			at, _ := client.Get[sim.Position](view, view.Self())
			if err := c.Input(motion.Steering{X: 500 - at.X, Y: 500 - at.Y}); err != nil {
				return err
			}
		}
	}
	orrery.Main(rules, orrery.Options{Bot: bot})
}

func ExampleListen() {
	record := orrery.Listen(func(_ context.Context, world sim.WorldID, rang Rang) error {
		_, err := fmt.Println("bell", rang.N, "rang in", world)
		return err
	})
	orrery.Main(rules, orrery.Options{Listeners: []orrery.Listener{record}})
}

func ExampleAnswer() {
	oracle := orrery.Answer(func(_ context.Context, world sim.WorldID, q Question) (Response, error) {
		if q.Text == "" {
			return Response{}, errors.New("ask something")
		}
		return Response{Text: "yes, " + world.String()}, nil
	})
	orrery.Main(rules, orrery.Options{Answerers: []orrery.Answerer{oracle}})
}

func ExampleAccounts() {
	orrery.Main(rules, orrery.Options{Accounts: orrery.Accounts{
		JWKSURL:  "https://login.example.com/.well-known/jwks.json",
		Issuer:   "https://login.example.com/",
		Audience: "my-game",
	}})
}

func ExampleAccounts_authenticate() {
	sessions := map[string]string{} // from tokens to accounts
	authenticate := func(_ context.Context, token string) (account string, err error) {
		account, ok := sessions[token]
		if !ok {
			return "", orrery.Refuse("your session has ended; log in again")
		}
		return account, nil
	}
	orrery.Main(rules, orrery.Options{Accounts: orrery.Accounts{Authenticate: authenticate}})
}

func ExampleServer_Character() {
	greet := func(server *orrery.Server, player sim.PlayerID) error {
		ctx := context.Background()
		character, err := server.Character(ctx, player)
		if err != nil {
			return err
		}
		guest, _ := orrery.Get[Guest](character)
		return server.PostTo(ctx, player, Note{Text: "welcome back, " + guest.Name})
	}
	orrery.Main(rules, orrery.Options{Started: func(server *orrery.Server) {
		log.Println(greet(server, sim.PlayerID(os.Getenv("PLAYER"))))
	}})
}

func ExampleNewServer() {
	server, err := orrery.NewServer(rules, orrery.Options{})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/play/", http.StripPrefix("/play", server))
	go func() { log.Fatal(http.ListenAndServe("127.0.0.1:8080", mux)) }()

	signal.Ignore(syscall.SIGPIPE) // Otherwise a log line to a closed pipe ends the process.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	<-interrupted.Done()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		log.Fatal(err)
	}
}

func Example_client() {
	ctx := context.Background()
	c, err := client.Connect(ctx, rules, "http://127.0.0.1:7777", client.Options{Params: map[string]string{"room": "north"}})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	client.OnMessage(c, func(from sim.Entity, said Said) { fmt.Println(from, "said", said.Text) })
	if err := c.Command(ctx, Order{Verb: "say", Text: "hello"}); err != nil {
		fmt.Println("refused:", err)
	}
	for e, guest := range client.All[Guest](c.View()) {
		fmt.Println(e, guest.Name)
	}
}
