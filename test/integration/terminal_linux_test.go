package integration_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal makes a pseudo-terminal. Closing its screen is what closing its window does.
func openTerminal(t *testing.T) (screen, device *os.File) {
	descriptor, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	must(t, err)
	screen = os.NewFile(uintptr(descriptor), "screen")
	t.Cleanup(func() { _ = screen.Close() })
	must(t, unix.IoctlSetPointerInt(descriptor, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(descriptor, unix.TIOCGPTN)
	must(t, err)
	device, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	return screen, device
}

func TestTerminalIsShownOneLinkToTheConsoleAcrossRestartsAndClosingItIsACleanShutdown(t *testing.T) {
	folder := t.TempDir()
	tokenShown := func() string {
		screen, device := openTerminal(t)
		process, shown := yardCommand(t, folder), newJournal()
		process.Args = append(process.Args, "--log-level", "error")
		process.Stdin, process.Stderr = device, device
		process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		must(t, process.Start())
		must(t, device.Close())
		go func() { _, _ = io.Copy(shown, screen) }()
		_, token, _ := strings.Cut(shown.await(t, "/orrery/admin/#"), "#")
		must(t, screen.Close())
		must(t, process.Wait())
		return token
	}
	wantEqual(t, "the token after a restart", tokenShown(), tokenShown())
}
