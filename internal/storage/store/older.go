package store

import "errors"

// ErrOlder means that a store cannot be read until it has been opened for writing, which upgrades it.
var ErrOlder = errors.New("the store is in an older format; start the server on it once to upgrade it")
