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

// KeyRing holds the keys of guests' tokens, newest first. New tokens are signed with the newest,
// and a token that is signed with any of them is accepted.
type KeyRing [][]byte

// NewKey makes a signing key, which is also a stored ring of that one key.
func NewKey() []byte {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	return key
}

// ParseKeyRing decodes a ring from the form in which it is stored.
func ParseKeyRing(stored []byte) (KeyRing, error) {
	list, several := bytes.CutPrefix(stored, []byte(ringPrefix))
	if !several {
		return KeyRing{stored}, nil
	}
	var ring KeyRing
	err := json.Unmarshal(list, &ring)
	isEmpty := func(key []byte) bool { return len(key) == 0 }
	if err != nil || len(ring) == 0 || slices.ContainsFunc(ring, isEmpty) {
		return nil, errors.New("the stored signing keys are damaged; restore a backup")
	}
	return ring, nil
}

// Bytes returns the ring as a store holds it.
func (r KeyRing) Bytes() []byte {
	if len(r) == 1 {
		return r[0]
	}
	list, _ := json.Marshal(r) // Encoding byte slices cannot fail.
	return append([]byte(ringPrefix), list...)
}

// Rotated returns the ring with a new key in front.
func (r KeyRing) Rotated() (KeyRing, error) {
	if len(r) >= maxKeys {
		return nil, fmt.Errorf(
			"there are already %d signing keys, which is the most; run retire-keys first", maxKeys)
	}
	return append(KeyRing{NewKey()}, r...), nil
}
