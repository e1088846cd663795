package transport

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"encoding/hex"
	"net"
	"strings"
	"testing"

	"github.com/gobwas/ws"
)

// rekeyingClient writes its own TLS 1.3 records, since Go's client cannot update its keys.
type rekeyingClient struct {
	t        *testing.T
	socket   net.Conn
	secret   []byte
	sequence uint64
	unsent   []byte
}

// eachTLSDriver runs test with a client that has become a WebSocket through NewTLSListener.
func eachTLSDriver(t *testing.T, test func(*rekeyingClient, *peer)) {
	for _, driver := range []string{"epoll+tls", "portable+tls"} {
		t.Run(driver, func(t *testing.T) {
			r := newRig(t, driver, Options{Portable: true})
			socket, err := net.Dial("tcp", r.web.Listener.Addr().String())
			must(t, err)
			t.Cleanup(func() { _ = socket.Close() })
			var keys bytes.Buffer
			secure := tls.Client(socket, &tls.Config{InsecureSkipVerify: true, KeyLogWriter: &keys})
			must(t, secure.Handshake())
			if secure.ConnectionState().CipherSuite != tls.TLS_AES_128_GCM_SHA256 {
				t.Skip("this processor does not prefer AES")
			}
			_, line, _ := strings.Cut(keys.String(), "CLIENT_TRAFFIC_SECRET_0")
			secret, err := hex.DecodeString(strings.Fields(line)[1])
			must(t, err)
			client := &rekeyingClient{t: t, socket: socket, secret: secret}
			client.write([]byte(upgradeRequest))
			client.flush()
			test(client, r.accepted())
		})
	}
}

// derive is HKDF-Expand-Label of RFC 8446.
func (c *rekeyingClient) derive(label string, size int) []byte {
	label = "tls13 " + label
	info := string([]byte{0, byte(size), byte(len(label))}) + label + "\x00"
	key, err := hkdf.Expand(sha256.New, c.secret, info, size)
	must(c.t, err)
	return key
}

func (c *rekeyingClient) seal(contentType byte, content []byte) {
	block, err := aes.NewCipher(c.derive("key", 16))
	must(c.t, err)
	gcm, err := cipher.NewGCM(block)
	must(c.t, err)
	nonce := c.derive("iv", 12)
	binary.BigEndian.PutUint64(nonce[4:], binary.BigEndian.Uint64(nonce[4:])^c.sequence)
	c.sequence++
	plain := append(bytes.Clone(content), contentType)
	header := binary.BigEndian.AppendUint16([]byte{23, 3, 3}, uint16(len(plain)+gcm.Overhead()))
	c.unsent = gcm.Seal(append(c.unsent, header...), nonce, plain, header)
}

func (c *rekeyingClient) write(data []byte) { c.seal(23, data) }

func (c *rekeyingClient) writeEmpty() { c.write(nil) }

func (c *rekeyingClient) updateKeys() {
	c.seal(22, []byte{24, 0, 0, 1, 0})
	c.secret = c.derive("traffic upd", sha256.Size)
	c.sequence = 0
}

// flush ignores errors, since the server may have ended the connection.
func (c *rekeyingClient) flush() {
	_, _ = c.socket.Write(c.unsent)
	c.unsent = nil
}

func TestFloodOfTLSRecordsWithoutDataEndsTheConnection(t *testing.T) {
	for name, idle := range map[string]func(*rekeyingClient){
		"key updates":   (*rekeyingClient).updateKeys,
		"empty records": (*rekeyingClient).writeEmpty,
	} {
		t.Run(name, func(t *testing.T) {
			eachTLSDriver(t, func(client *rekeyingClient, p *peer) {
				// Go's TLS allows 16 such records in a row, and one byte starts its count again.
				for _, b := range final(ws.OpBinary, strings.Repeat("x", 200)) {
					for range 16 {
						idle(client)
					}
					client.write([]byte{b})
				}
				client.write(closeFrame(ws.StatusNormalClosure, ""))
				client.flush()
				_ = client.socket.(*net.TCPConn).CloseWrite()
				p.wantClosed(ErrProtocol)
				if len(p.messages) > 0 {
					p.t.Error("the whole flood was read")
				}
			})
		})
	}
}

func TestTLSRecordsWithDataAreNotChargedAsIdle(t *testing.T) {
	eachTLSDriver(t, func(client *rekeyingClient, p *peer) {
		for _, recordSize := range []int{1, 7, 251, 3000} {
			message := strings.Repeat("x", 20_000)
			for frame := final(ws.OpBinary, message); len(frame) > 0; {
				size := min(recordSize, len(frame))
				client.write(frame[:size])
				frame = frame[size:]
			}
			client.updateKeys()
			client.flush()
			p.wantMessage(message)
		}
	})
}
