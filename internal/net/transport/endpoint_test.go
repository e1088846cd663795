package transport

import (
	"crypto/tls"
	"testing"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"
)

func TestEndpointGivesTheCreditThatSafariWaitsFor(t *testing.T) {
	r := newSessionRig(t, Options{})
	conn, err := quic.DialAddr(t.Context(), r.endpoint.Addr().String(), &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h3"}}, nil)
	must(t, err)
	defer func() { _ = conn.CloseWithError(noError, "") }()
	client := new(http3.Transport).NewClientConn(conn)
	<-client.ReceivedSettings()
	for name, id := range map[string]uint64{
		"MAX_SESSIONS": 0x14e9cd29, "INITIAL_MAX_DATA": 0x2b61, "INITIAL_MAX_STREAMS_UNI": 0x2b64, "INITIAL_MAX_STREAMS_BIDI": 0x2b65,
	} {
		if client.Settings().Other[id] == 0 {
			t.Errorf("SETTINGS_WT_%s is not given", name)
		}
	}
}

func TestWebTransportWorksUnderAClientsFlowControl(t *testing.T) {
	r := newSessionRig(t, Options{})
	r.client.Config = &webtransport.Config{MaxIncomingData: 4 << 10}
	client, p := r.open()
	long := pattern(1, 100<<10)
	p.Send(long)
	client.want(long)
}
