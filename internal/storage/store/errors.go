package store

import (
	"errors"
	"fmt"
)

// A call that fails with one of these errors will fail again if it is retried.
var (
	// ErrConflict means that another writer has changed what a Change was based on. Nothing of the
	// Change was applied.
	ErrConflict = errors.New("the store has changed since this was loaded")
	// ErrEvicted means that this node is no longer in its cluster. It wraps ErrConflict.
	ErrEvicted = fmt.Errorf("this node has lost its lease: %w", ErrConflict)
	// ErrLostWrites means that the database lacks a write that this server has made or read. It wraps
	// ErrEvicted, since nothing that the server has in memory may be written any more.
	ErrLostWrites error = lostWrites{}
	// ErrDamaged means that the store's file is not as it was written.
	ErrDamaged = errors.New("the store is damaged")
	// ErrNotEmpty means that Replace found data, and was not told to overwrite it.
	ErrNotEmpty = errors.New("the store is not empty")
	// ErrOlder means that a store cannot be read until it has been opened for writing, which
	// upgrades it.
	ErrOlder = errors.New("the store is in an older format; start the server on it once to upgrade it")
	// ErrClosed is what every method of a closed store returns.
	ErrClosed = errors.New("the store is closed")
)

type lostWrites struct{}

func (lostWrites) Error() string { return "the database is not as this server left it" }

func (lostWrites) Unwrap() error { return ErrEvicted }
