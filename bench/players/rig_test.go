//go:build unix

package players

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
)

// asServer is the variable that makes the test binary run the game's command line.
const asServer = "PLAYERS_AS_SERVER"

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		go tellCPU()
		orrery.Main(game, orrery.Options{Route: route})
	}
	m.Run()
}

// tellCPU answers each line of input with the nanoseconds of CPU used so far, and ends a server whose benchmark has gone.
func tellCPU() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var usage syscall.Rusage
		err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		if err != nil {
			panic(err)
		}
		fmt.Println(usage.Utime.Nano() + usage.Stime.Nano())
	}
	os.Exit(1)
}

// server is a data folder and a port, and the process that has them now.
type server struct {
	b             *testing.B
	data, address string
	process       *exec.Cmd
	in            io.Writer
	out           io.Reader
}

// newServer takes a port below those that the system hands out, so that no client gets it during a restart.
func newServer(b *testing.B) *server {
	s := &server{b: b, data: b.TempDir()}
	for tries := 0; s.address == ""; tries++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 20000+rand.N(10000))); err == nil {
			s.address = listener.Addr().String()
			must(b, listener.Close())
		} else if tries == 100 {
			b.Fatal(err)
		}
	}
	b.Cleanup(func() {
		if s.process != nil {
			_ = s.process.Process.Kill()
			_ = s.process.Wait()
		}
	})
	s.start()
	return s
}

// start returns as the port opens.
func (s *server) start() {
	self, err := os.Executable()
	must(s.b, err)
	process := exec.Command(self, "serve", "--addr", s.address, "--data", s.data)
	process.Env = append(os.Environ(), asServer+"=1")
	if testing.Verbose() {
		process.Stderr = os.Stderr
	}
	s.in, err = process.StdinPipe()
	must(s.b, err)
	s.out, err = process.StdoutPipe()
	must(s.b, err)
	must(s.b, process.Start())
	s.process = process
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		var conn net.Conn
		conn, err = net.Dial("tcp", s.address)
		if err == nil {
			must(s.b, conn.Close())
			return
		}
	}
	s.b.Fatalf("the server did not start: %v; -v shows its log", err)
}

func (s *server) stop() {
	must(s.b, s.process.Process.Signal(syscall.SIGTERM))
	must(s.b, s.process.Wait())
}

func (s *server) cpu() (used time.Duration) {
	_, err := fmt.Fprintln(s.in)
	must(s.b, err)
	_, err = fmt.Fscanln(s.out, &used)
	must(s.b, err)
	return used
}

var transport = flag.String("transport", "websocket", "what the clients connect by")

// fill connects that many players to each of that many worlds.
func (s *server) fill(kind string, worlds, each int, options client.Options) []*client.Client {
	clients := make([]*client.Client, worlds*each)
	s.b.Cleanup(func() { leave(clients) })
	var group errgroup.Group
	group.SetLimit(50)
	for i := range clients {
		options := options
		options.Transport = client.Transport(*transport)
		options.Params = map[string]string{"kind": kind, "key": strconv.Itoa(i / each)}
		group.Go(func() (err error) {
			clients[i], err = client.Connect(s.b.Context(), game, "http://"+s.address, options)
			return err
		})
	}
	must(s.b, group.Wait())
	return clients
}

func leave(clients []*client.Client) {
	var group errgroup.Group
	for _, c := range clients {
		if c != nil {
			group.Go(func() error { c.Close(); return nil })
		}
	}
	_ = group.Wait()
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
