package auth

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const (
	maxKeys = 64
	// ringPrefix starts a stored ring of several keys. A ring of one is stored as the key itself.
	ringPrefix = "orrery key ring 1\n"
)

// KeyRing holds the keys of guests' tokens, the newest first. The newest signs, and a token of any of them is accepted.
type KeyRing [][]byte

// NewKey makes a signing key, which is also a stored ring of that one key.
func NewKey() []byte {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	return key
}

// ParseKeyRing reads what a store holds as its key.
func ParseKeyRing(stored []byte) (KeyRing, error) {
	list, several := bytes.CutPrefix(stored, []byte(ringPrefix))
	if !several {
		return KeyRing{stored}, nil
	}
	var ring KeyRing
	err := json.Unmarshal(list, &ring)
	if err != nil || len(ring) == 0 || slices.ContainsFunc(ring, func(key []byte) bool { return len(key) == 0 }) {
		return nil, errors.New("the stored signing keys are damaged; restore a backup")
	}
	return ring, nil
}

// Bytes returns the ring as a store holds it.
func (r KeyRing) Bytes() []byte {
	if len(r) == 1 {
		return r[0]
	}
	list, _ := json.Marshal(r) // Slices of bytes cannot fail.
	return append([]byte(ringPrefix), list...)
}

// Rotated returns the ring with a new key in front.
func (r KeyRing) Rotated() (KeyRing, error) {
	if len(r) >= maxKeys {
		return nil, fmt.Errorf("there are already %d signing keys, which is the most; run retire-keys first", maxKeys)
	}
	return append(KeyRing{NewKey()}, r...), nil
}
