package dial

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"slices"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/orrery/orrery/internal/net/wire"
)

// WebTransportConn is a Socket that also has datagrams.
type WebTransportConn struct {
	udp    net.PacketConn
	quic   *quic.Transport
	conn   *quic.Conn
	web    *webtransport.Session
	stream *webtransport.Stream

	reader *bufio.Reader
	body   messageReader // The message that is being read.
	out    []byte        // Scratch space for Write.
}

// WebTransport dials a WebTransport connection, with no fallback.
func (d *Dialer) WebTransport(ctx context.Context) (*WebTransportConn, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.timeout, defaultTimeout))
	defer cancel()
	info, err := d.fetchEndpointInfo(ctx)
	if err != nil {
		return nil, err
	}
	return d.dialQUIC(ctx, info, info.address(d.Page))
}

// Path dials the datagram path that a server has offered. Its stream carries no messages.
func (d *Dialer) Path(ctx context.Context, offer *wire.Offer) (*WebTransportConn, error) {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	info := endpointInfo(offer.Endpoint)
	address := info.address(d.Page)
	address.RawQuery = url.Values{"ticket": {offer.Ticket}}.Encode()
	return d.dialQUIC(ctx, info, address)
}

func (d *Dialer) dialQUIC(
	ctx context.Context, info endpointInfo, address *url.URL,
) (s *WebTransportConn, err error) {
	s = &WebTransportConn{}
	if d.ListenUDP != nil {
		s.udp, err = d.ListenUDP()
	} else {
		s.udp, err = net.ListenUDP("udp", nil)
	}
	if err != nil {
		return nil, err
	}
	s.quic = &quic.Transport{Conn: plainUDP{s.udp}}
	if err := s.open(ctx, d, info, address); err != nil {
		s.Close()
		return nil, fmt.Errorf("WebTransport to UDP %s: %w", address.Host, err)
	}
	return s, nil
}

// plainUDP stops QUIC from asking for socket buffers of several megabytes, and from writing to
// standard error when it does not get them.
type plainUDP struct{ net.PacketConn }

func (plainUDP) SetReadBuffer(int) error  { return nil }
func (plainUDP) SetWriteBuffer(int) error { return nil }

func (s *WebTransportConn) open(
	ctx context.Context, d *Dialer, info endpointInfo, address *url.URL,
) error {
	server, err := resolve(ctx, address)
	if err != nil {
		return err
	}
	config := &quic.Config{
		EnableDatagrams:                  true,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,
		InitialPacketSize:                1200,
		DisablePathMTUDiscovery:          true,
	}
	s.conn, err = s.quic.Dial(ctx, server, info.tlsConfig(d.HTTP, address.Hostname()), config)
	if err != nil {
		return err
	}
	// The library ignores ctx while it waits for the response, so close the connection to stop it.
	stop := context.AfterFunc(ctx, s.closeQUIC)
	defer stop()
	client, err := new(webtransport.Transport).NewClientConn(s.conn)
	if err != nil {
		return err
	}
	_, s.web, err = client.Dial(ctx, address.String(), nil)
	if err != nil {
		return errors.Join(err, ctx.Err())
	}
	s.stream, err = s.web.OpenStreamSync(ctx)
	if err != nil {
		return err
	}
	s.reader = bufio.NewReader(s.stream)
	return s.Write(nil) // The server learns of a stream only from its first bytes.
}

// resolve looks up an address. It prefers IPv4, which gets through more often.
func resolve(ctx context.Context, address *url.URL) (*net.UDPAddr, error) {
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", address.Port())
	if err != nil {
		return nil, err
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", address.Hostname())
	if err != nil {
		return nil, err
	}
	ip := ips[max(slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() }), 0)]
	return net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip.Unmap(), uint16(port))), nil
}

// Next waits for a message. It skips empty ones, which are the server's heartbeats.
func (s *WebTransportConn) Next() (io.Reader, error) {
	for {
		size, err := binary.ReadUvarint(s.reader)
		switch {
		case err != nil:
			return nil, err
		case size > maxMessage:
			return nil, fmt.Errorf("the server announced a message of %d bytes", size)
		case size > 0:
			s.body.R, s.body.N = s.reader, int64(size)
			return &s.body, nil
		}
	}
}

// messageReader reads one message, and fails if the stream ends before the message does.
type messageReader struct{ io.LimitedReader }

func (b *messageReader) Read(p []byte) (int, error) {
	n, err := b.LimitedReader.Read(p)
	if errors.Is(err, io.EOF) && b.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Write sends a message on the stream.
func (s *WebTransportConn) Write(message []byte) error {
	s.out = append(binary.AppendUvarint(s.out[:0], uint64(len(message))), message...)
	_, err := s.stream.Write(s.out)
	return err
}

// SendDatagram sends a datagram. It blocks only if the path has been full for a long time.
func (s *WebTransportConn) SendDatagram(message []byte) error { return s.web.SendDatagram(message) }

// ReceiveDatagram waits for a datagram. It may be called concurrently with Next.
func (s *WebTransportConn) ReceiveDatagram() ([]byte, error) {
	return s.web.ReceiveDatagram(context.Background())
}

// Close ends the connection at once. It may be called more than once.
func (s *WebTransportConn) Close() {
	if s.conn != nil {
		s.closeQUIC()
	}
	_ = s.quic.Close()
	_ = s.udp.Close()
}

func (s *WebTransportConn) closeQUIC() {
	_ = s.conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}
