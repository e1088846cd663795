package pgtest

import (
	"os"
	"syscall"
)

// nobody runs the server when the tests run as root, which PostgreSQL refuses to be.
const nobody = 65534

func killWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// serverAttributes runs a server as a user other than root, and stops it if the test is killed.
func serverAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}

func chownToServerUser(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}
