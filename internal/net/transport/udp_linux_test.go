package transport

import (
	"fmt"
	"net"
	"testing"
	"time"
)

func TestBatchedPacketsArriveInOrderPastOneThatIsRefusedAndBeforeAClose(t *testing.T) {
	listen := func(address string) net.PacketConn {
		socket, err := net.ListenPacket("udp", address)
		must(t, err)
		t.Cleanup(func() { _ = socket.Close() })
		return socket
	}
	client := listen("127.0.0.1:0")
	must(t, client.SetReadDeadline(time.Now().Add(time.Minute)))
	to := client.LocalAddr().(*net.UDPAddr)
	server := batchWrites(listen("127.0.0.1:0")).(*batchedSocket)
	expect := func(want string) {
		t.Helper()
		got := make([]byte, 16)
		n, _, err := client.ReadFrom(got)
		must(t, err)
		if string(got[:n]) != want {
			t.Fatalf("got %q, want %q", got[:n], want)
		}
	}
	var buffer []byte
	write := func(text string, to *net.UDPAddr) {
		buffer = append(buffer[:0], text...)
		_, _, err := server.WriteMsgUDP(buffer, nil, to)
		must(t, err)
	}

	write("alone", to)
	expect("alone")
	for i := range maxPackets {
		write(fmt.Sprint(i), to)
		write("refused", &net.UDPAddr{IP: to.IP}) // Nothing can be sent to port 0.
	}
	write("last", to)
	must(t, server.Close())
	for i := range maxPackets {
		expect(fmt.Sprint(i))
	}
	expect("last")
}
