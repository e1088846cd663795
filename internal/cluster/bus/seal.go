package bus

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Every message ends in a seal: its sender's random id, its number among that sender's messages,
// and an HMAC-SHA256. The HMAC covers the message, the id, the number and a scope. The scope is the
// subject or, for an answer, the signature of the request, so a message is valid nowhere else.
const (
	idSize   = 8
	sealSize = idSize + 8 + sha256.Size

	// windowSize is how many of a sender's later messages may overtake one before it can be
	// mistaken for a replay.
	windowSize = 1024
)

var (
	errUnsigned = errors.New("a message was not signed by a node of this cluster, and was dropped")
	errReplayed = errors.New("a message came twice, and was dropped the second time")
)

// clusterKeys is what the nodes of one cluster derive from their shared secret.
type clusterKeys struct {
	prefix string // The start of each of the cluster's subjects.
	key    []byte // The key of the HMAC.
}

func newClusterKeys(secret []byte) *clusterKeys {
	id := sign(secret, []byte("id"), nil)
	return &clusterKeys{
		prefix: fmt.Sprintf("orrery.%x.", id[:8]),
		key:    sign(secret, []byte("key"), nil),
	}
}

func (c *clusterKeys) subject(node int64) string { return c.prefix + strconv.FormatInt(node, 10) }

func sign(key, scope, text []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(binary.AppendUvarint(nil, uint64(len(scope))))
	mac.Write(scope)
	mac.Write(text)
	return mac.Sum(nil)
}

// messageID is unique to one message.
type messageID struct {
	sender [idSize]byte
	number uint64 // The first is 1.
}

func (c *clusterKeys) seal(message, scope []byte, s messageID) []byte {
	sealed := append(make([]byte, 0, len(message)+sealSize), message...)
	sealed = append(sealed, s.sender[:]...)
	sealed = binary.BigEndian.AppendUint64(sealed, s.number)
	return append(sealed, sign(c.key, scope, sealed)...)
}

// unseal checks a message's seal, and returns the message without it.
func (c *clusterKeys) unseal(sealed, scope []byte) (message []byte, s messageID, err error) {
	size := len(sealed) - sealSize
	if size < 0 {
		return nil, s, errUnsigned
	}
	signed := sealed[:len(sealed)-sha256.Size]
	if !hmac.Equal(signatureOf(sealed), sign(c.key, scope, signed)) {
		return nil, s, errUnsigned
	}
	s = messageID{[idSize]byte(signed[size:]), binary.BigEndian.Uint64(signed[size+idSize:])}
	return slices.Clip(sealed[:size]), s, nil
}

func signatureOf(sealed []byte) []byte { return sealed[len(sealed)-sha256.Size:] }

// replayWindow detects replayed messages. For each sender it holds the highest number seen for each
// remainder modulo windowSize. Only messages with a valid seal are added, so outsiders cannot make
// it grow.
type replayWindow map[[idSize]byte]*[windowSize]uint64

// admit records a message, or refuses it if it may have been seen before.
func (h replayWindow) admit(s messageID) error {
	if h[s.sender] == nil {
		h[s.sender] = new([windowSize]uint64)
	}
	highest := &h[s.sender][s.number%windowSize]
	if s.number <= *highest {
		return errReplayed
	}
	*highest = s.number
	return nil
}
