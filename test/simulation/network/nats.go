package network

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
)

// natsBacklog is the messages that may wait for a client. Later ones are lost.
const natsBacklog = 256

type natsClient struct{ out chan string }

type subscription struct {
	client      *natsClient
	subject, id string
}

type natsServer struct{ subscriptions []subscription }

// ServeNATS speaks as much of NATS's protocol as package bus uses. It sends no client its own messages.
func ServeNATS(l net.Listener) {
	var s natsServer
	for c, err := l.Accept(); err == nil; c, err = l.Accept() {
		go s.serve(c)
	}
}

func (s *natsServer) serve(c net.Conn) {
	client := &natsClient{make(chan string, natsBacklog)}
	go func() {
		for text := range client.out {
			_, _ = io.WriteString(c, text)
		}
		_ = c.Close()
	}()
	defer close(client.out)
	defer s.unsubscribe(client, "")
	client.send(`INFO {"proto":1,"max_payload":1048576}`)
	for in := bufio.NewReader(c); ; {
		line, err := in.ReadString('\n')
		if err != nil {
			return
		}
		switch words := strings.Fields(line); words[0] {
		case "PING":
			client.send("PONG")
		case "SUB":
			s.subscriptions = append(s.subscriptions, subscription{client, words[1], words[2]})
		case "UNSUB":
			s.unsubscribe(client, words[1])
		case "PUB": // subject, perhaps a reply's subject, and size
			size, _ := strconv.Atoi(words[len(words)-1])
			payload := make([]byte, size+len("\r\n"))
			if _, err := io.ReadFull(in, payload); err != nil {
				return
			}
			s.publish(client, words[1], strings.Join(words[2:], " ")+"\r\n"+string(payload[:size]))
		}
	}
}

func (s *natsServer) publish(from *natsClient, subject, rest string) {
	for _, sub := range s.subscriptions {
		prefix, wild := strings.CutSuffix(sub.subject, "*")
		if sub.client != from && (subject == prefix || wild && strings.HasPrefix(subject, prefix)) {
			sub.client.send(fmt.Sprintf("MSG %s %s %s", subject, sub.id, rest))
		}
	}
}

// unsubscribe with no id ends all of a client's subscriptions.
func (s *natsServer) unsubscribe(client *natsClient, id string) {
	s.subscriptions = slices.DeleteFunc(s.subscriptions, func(sub subscription) bool { return sub.client == client && (id == "" || sub.id == id) })
}

func (c *natsClient) send(text string) {
	select {
	case c.out <- text + "\r\n":
	default:
	}
}
