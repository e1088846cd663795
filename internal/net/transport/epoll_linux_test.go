package transport

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/gobwas/ws"
	"golang.org/x/sys/unix"
)

func TestShutdownLeavesNoDescriptor(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leak
	descriptors := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		must(t, err)
		return len(entries)
	}
	before := descriptors()
	eachDriver(t, Options{MaxBacklog: 16 << 20}, func(t *testing.T, r *rig) {
		r.dial()
		r.dial(final(3, "")...)
		_, stalled := r.dial()
		stall(stalled)
		wantStatus(t, r.web, 400)
	})
	until(t, "the descriptors are closed", func() bool { return descriptors() <= before })
}

func TestIdleLoopBlocksAndIsWokenByInputBacklogAndShutdown(t *testing.T) {
	blocked := func() bool {
		buf := make([]byte, 1<<20)
		for stack := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
			if strings.Contains(stack, "[syscall") && strings.Contains(stack, "epollWait") {
				return true
			}
		}
		return false
	}
	r := newRig(t, "epoll", Options{})
	client, p := r.dial()

	until(t, "the loop blocks", blocked)
	client.write(final(ws.OpBinary, "hello"))
	p.wantMessage("hello")

	until(t, "the loop blocks", blocked)
	p.Send(pattern(0, 1<<20))
	client.want(ws.OpBinary, pattern(0, 1<<20))
	must(t, client.Close())

	until(t, "the loop blocks", blocked)
	r.stop()
}

func TestAdoptedSocketIsTunedAndNotInherited(t *testing.T) {
	_, p := newRig(t, "epoll", Options{}).dial()
	fd := p.Conn.(*conn).driver.(*epollDriver).fd
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	must(t, err)
	size, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF)
	must(t, err)
	noDelay, err := unix.GetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY)
	must(t, err)
	if flags&unix.FD_CLOEXEC == 0 || size > 2*sendBuffer || noDelay == 0 {
		t.Errorf("flags %#x, send buffer %d, no delay %d", flags, size, noDelay)
	}
}

func TestEpollSendDoesNotAllocate(t *testing.T) {
	_, p := newRig(t, "epoll", Options{}).dial()
	for _, size := range []int{60, smallWrite + 1} {
		message := pattern(0, size)
		if n := testing.AllocsPerRun(10, func() { p.Send(message) }); n > 0 {
			t.Errorf("sending %d bytes allocates %v times", size, n)
		}
	}
}

func TestLastWordsAreReadAfterAWriteFails(t *testing.T) {
	r := newRig(t, "epoll", Options{})
	entered, resume := make(chan struct{}), make(chan struct{})
	r.onAccept = func(p *peer) {
		p.onReceive = func(message []byte) {
			if string(message) == "hold" {
				close(entered)
				<-resume
			}
		}
	}
	client, p := r.dial()
	client.write(final(ws.OpBinary, "hold"))
	await(t, entered)
	client.write(final(ws.OpBinary, strings.Repeat("x", 2*pollRead)), closeFrame(1000, ""))
	must(t, client.Close())
	until(t, "the kernel refuses a write", func() bool {
		p.Send([]byte("tick"))
		return p.Backlog() > 0
	})
	close(resume)
	p.wantClosed(nil)
}

func TestCrowdIsServedByOneLoopOrSeveral(t *testing.T) {
	for _, loops := range []int{1, 3} {
		t.Run(fmt.Sprint(loops), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(loops * procsPerLoop))
			r := newRig(t, "epoll", Options{})
			r.echo()
			clients := make([]*raw, pollEvents+50)
			for i := range clients {
				clients[i], _ = r.dial()
			}
			for i, c := range clients {
				c.write(final(ws.OpBinary, fmt.Sprint(i)))
			}
			for i, c := range clients {
				c.want(ws.OpBinary, fmt.Append(nil, i))
			}
			if got := len(r.poller.loops); got != loops {
				t.Errorf("%d loops are running", got)
			}
		})
	}
}
