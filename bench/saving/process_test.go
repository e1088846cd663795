package saving

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/sim"
)

// If this variable holds the name of a game and a size, the test binary is that game's server.
const asServer = "SAVING_BENCH_GAME"

var games = map[string]func(size int) sim.Game{
	"quarry":  walkedQuarry,
	"drift":   driftingQuarry,
	"packers": packers,
}

func TestMain(m *testing.M) {
	var name string
	var size int
	if _, err := fmt.Sscan(os.Getenv(asServer), &name, &size); err == nil {
		orrery.Main(games[name](size), orrery.Options{})
	}
	m.Run()
}

// server is a process that serves one of the games. It is measured through Linux's /proc.
type server struct {
	b       *testing.B
	process *exec.Cmd
	url     string
}

func serve(b *testing.B, folder, game string, size int) *server {
	process := exec.CommandContext(b.Context(), os.Args[0], "serve", "--addr", "127.0.0.1:0", "--data", folder)
	process.Env = append(os.Environ(), fmt.Sprint(asServer, "=", game, " ", size))
	log, err := process.StderrPipe()
	must(b, err)
	must(b, process.Start())
	s := &server{b: b, process: process}
	lines := bufio.NewReader(log)
	for s.url == "" {
		line, err := lines.ReadString('\n')
		must(b, err)
		s.url = regexp.MustCompile(`http://\S+`).FindString(line)
	}
	go func() { _, _ = io.Copy(io.Discard, lines) }()
	return s
}

func (s *server) stop() {
	must(s.b, s.process.Process.Signal(syscall.SIGTERM))
	must(s.b, s.process.Wait())
}

// figure returns the number after a label in one of the process's files.
func (s *server) figure(file, label string) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Process.Pid, file))
	must(s.b, err)
	number, err := strconv.ParseFloat(string(regexp.MustCompile(label + `:\s*(\d+)`).FindSubmatch(text)[1]), 64)
	must(s.b, err)
	return number
}

// cpuTime adds up the threads' times, which are more precise than the process's own.
func (s *server) cpuTime() (total time.Duration) {
	files, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.process.Process.Pid))
	must(s.b, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(s.b, err)
		nanoseconds, err := strconv.ParseInt(strings.Fields(string(text))[0], 10, 64)
		must(s.b, err)
		total += time.Duration(nanoseconds)
	}
	return total
}

// measure runs the benchmark's loop, at one turn a second. It reports the share of a core that the
// server has used meanwhile, and what it has written to the disk.
func (s *server) measure(turn func(number int)) {
	seconds := time.NewTicker(time.Second)
	defer seconds.Stop()
	began, cpu, written := time.Now(), s.cpuTime(), s.figure("io", "write_bytes")
	for number := 0; s.b.Loop(); number++ {
		turn(number)
		<-seconds.C
	}
	took := time.Since(began).Seconds()
	s.b.ReportMetric(0, "ns/op")
	s.b.ReportMetric(100*(s.cpuTime()-cpu).Seconds()/took, "%CPU")
	s.b.ReportMetric((s.figure("io", "write_bytes")-written)/took/1e6, "MB/s-to-disk")
}
