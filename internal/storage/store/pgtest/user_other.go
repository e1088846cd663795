//go:build !linux

package pgtest

import "syscall"

func mortal() *syscall.SysProcAttr { return nil }

func attributes() *syscall.SysProcAttr { return nil }

func handOver(string) error { return nil }
