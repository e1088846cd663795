//go:build !linux

package pgtest

import "syscall"

func killWithParent() *syscall.SysProcAttr { return nil }

func serverAttributes() *syscall.SysProcAttr { return nil }

func chownToServerUser(string) error { return nil }
