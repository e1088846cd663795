package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http/httptest"
	"os"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
)

// serveCounter starts a server for the examples to play on.
func serveCounter() (url string, stop func()) {
	data, err := os.MkdirTemp("", "counter")
	if err != nil {
		log.Fatal(err)
	}
	server, err := orrery.NewServer(counter(), orrery.Options{Data: data, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	listener := httptest.NewServer(server)
	return listener.URL, func() {
		defer listener.Close()
		if err := errors.Join(server.Shutdown(context.Background()), os.RemoveAll(data)); err != nil {
			log.Fatal(err)
		}
	}
}

func ExampleConnect() {
	url, stop := serveCounter()
	defer stop()

	ctx := context.Background()
	c, err := client.Connect(ctx, counter(), url, client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	// Command returns once its effects are in view.
	if err := c.Command(ctx, Add{N: 3}); err != nil {
		log.Fatal(err)
	}
	view := c.View()
	tally, _ := client.Get[Tally](view, view.Self())
	fmt.Println(tally.Sum, "in", view.World())
	// Output: 3 in room/0
}

func ExampleError() {
	url, stop := serveCounter()
	defer stop()

	ctx := context.Background()
	c, err := client.Connect(ctx, counter(), url, client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	if refusal, ok := errors.AsType[*client.Error](c.Command(ctx, Order{Verb: "fly"})); ok {
		fmt.Println(refusal.Code, refusal.Reason)
	}
	// Output: rejected no
}
