// Package cli is the command line that every game's program gets: serve, load, export and so on.
// Each command is a field of the type commands, and has a file of its own.
package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/tooling/command"
	"github.com/orrery/orrery/sim"
)

// Server is what serve runs.
type Server interface {
	http.Handler
	ServeWebTransport(socket net.PacketConn, tlsConfig *tls.Config) error
	Shutdown(ctx context.Context) error
}

// DataFlag is the flag of every command that uses the saves.
type DataFlag struct {
	Data string `help:"Folder in which everything is saved. The default is DEFAULT." default:"data" placeholder:"DIR"`
}

// ServeFlags are the flags of serve that a Server is made with.
type ServeFlags struct {
	DataFlag
	AdminFlags
	PostgresFlag
	ClusterFlags
	LimitFlags
	Origin []string `help:"Another origin whose pages may connect, such as http://localhost:5173. May be repeated." placeholder:"URL"`
	Record string   `help:"Folder in which to record every world, for replay." placeholder:"DIR"`

	NoJournal bool `help:"Keep no journal, so that a crash takes each world back to its last save."`

	KeepRecordings time.Duration `help:"How long after its last write a recording is deleted. The default is 168h, a week." placeholder:"TIME"`

	TrustedProxy []string `help:"Address or CIDR range of a proxy whose X-Forwarded-For is believed. May be repeated." placeholder:"ADDRESS"`
}

// ClusterFlags are the flags of serve that make it a node of a cluster, with --postgres.
type ClusterFlags struct {
	NATS      string `name:"nats" help:"NATS server of a cluster, as nats://HOST:4222. It goes with --postgres and --advertise." placeholder:"URL"`
	Advertise string `help:"Address at which players reach this very node of a cluster, as https://node1.example.com." placeholder:"URL"`
}

// LimitFlags are the flags of serve that set limits. A value of 0 keeps the default.
type LimitFlags struct {
	MaxConnections        int `help:"Most connections of players. The default is 50000." placeholder:"N"`
	ConnectionsPerAddress int `help:"Most connections from one address, and most logins from it in a burst. The default is 4096." placeholder:"N"`
	LoginsPerAddress      int `help:"Most logins a second from one address, after a burst. The default is 50." placeholder:"N"`
	MessageBuffer         int `help:"Most MiB of messages that may wait for one client, up to 128. The default is 16." placeholder:"MIB"`
}

// Program is a game, with the defaults and the streams that its commands use.
type Program struct {
	Game           sim.Game
	Data           string // The default for --data.
	Postgres       string // The default for --postgres, if there is one.
	Web            fs.FS
	AdminToken     string // The default for --admin-token.
	Bot            client.Bot
	Log            *slog.Logger // If Log is nil, the log flags say how to log to Stderr.
	Stdin          io.Reader    // If Stdin is nil, os.Stdin is used.
	Stdout, Stderr io.Writer

	// NewServer also returns the server's store, which is open until the server is shut down.
	NewServer func(ServeFlags, *slog.Logger) (Server, store.Store, error)

	rules *rules.Game
}

type commands struct {
	Serve serveCommand `cmd:"" default:"withargs" help:"Serve the game. This is the default." example:"serve --addr :7777 --data saves"`
	Load  loadCommand  `cmd:"" help:"Play on a running server with many bots, and report how they were served." example:"load --players 200 --for 1m"`
	Drain drainCommand `cmd:"" help:"Move every world of a running node to the other nodes of its cluster." example:"drain --url http://10.0.0.2:7777 --admin-token TOKEN"`
	Gen   genCommand   `cmd:"" help:"Write the game's types as TypeScript." example:"gen --out web/game.gen.ts"`

	Backup backupCommand `cmd:"" help:"Copy the saves to one file. The server may be running." example:"backup monday.db"`
	Export exportCommand `cmd:"" help:"Print the saves as JSON lines. The server may be running." example:"export > saves.jsonl"`
	Import importCommand `cmd:"" help:"Fill a data folder from an export." example:"import saves.jsonl --data copy"`
	Replay replayCommand `cmd:"" help:"Run a recording again, and check that every tick comes out the same." example:"replay match.orrec --until 900"`

	Downgrade downgradeCommand `cmd:"" help:"Say what going back to this build would drop from the saves of a later one, or do it." example:"downgrade --data saves"`

	RotateKey  rotateKeyCommand  `cmd:"" help:"Sign guests' tokens with a new key. No guest is lost." example:"rotate-key --data saves"`
	RetireKeys retireKeysCommand `cmd:"" help:"Refuse the tokens of every signing key but the newest." example:"retire-keys --data saves"`
}

// Run runs a command until it is done or ctx ends, and returns the exit status.
func Run(ctx context.Context, p Program, args []string) int {
	if p.Stdin == nil {
		p.Stdin = os.Stdin
	}
	return command.Line{
		Name:        cmp.Or(p.Game.Name, "game"),
		Description: "A game on the Orrery engine.",
		Grammar:     &commands{},
		Options:     []kong.Option{kong.DefaultEnvars("ORRERY"), kong.Bind(&p)},
		Defaults:    map[string]string{"data": p.Data, "postgres": p.Postgres},
		Prepare:     p.compile,
		Stdout:      p.Stdout,
		Stderr:      p.Stderr,
	}.Run(ctx, args)
}

func (p *Program) compile() (err error) {
	p.rules, err = game.Compile(p.Game)
	if err != nil {
		return fmt.Errorf("the game is not declared right:\n%w", err)
	}
	return nil
}
