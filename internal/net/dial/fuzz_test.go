package dial

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/url"
	"testing"
)

// FuzzServerInput reads the same bytes as a WebTransport stream and as an endpoint's description.
func FuzzServerInput(f *testing.F) {
	f.Add([]byte("\x02hi\x00\x81\x00a\x05cut"))
	f.Add(binary.AppendUvarint(nil, maxMessage+1))
	f.Add([]byte(`{"host":"[::1]","port":443,"hashes":["AAAA"]}`))
	page := &url.URL{Scheme: "https", Host: "game.test"}
	f.Fuzz(func(t *testing.T, data []byte) {
		var o endpointInfo
		if json.Unmarshal(data, &o) == nil {
			if config := o.tlsConfig(nil, o.address(page).Hostname()); config.InsecureSkipVerify && config.VerifyConnection == nil {
				t.Fatalf("%+v has any certificate trusted", o)
			}
		}
		s := &WebTransportConn{reader: bufio.NewReader(bytes.NewReader(data))}
		for rest := data; ; {
			size, n := binary.Uvarint(rest)
			if n > 0 && size == 0 {
				rest = rest[n:]
				continue
			}
			var got []byte
			body, err := s.Next()
			if err == nil {
				got, err = io.ReadAll(body)
			}
			if n <= 0 || size > uint64(len(rest)-n) {
				if err == nil {
					t.Fatalf("%x was taken for a whole message", rest)
				}
				return
			}
			if want := rest[n:][:size]; err != nil || !bytes.Equal(got, want) {
				t.Fatalf("got %x and %v, want %x", got, err, want)
			}
			rest = rest[n+int(size):]
		}
	})
}
