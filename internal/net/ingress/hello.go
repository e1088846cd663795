package ingress

import (
	"encoding/json"
	"fmt"

	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/net/wire"
)

// maxHello is the size limit of a hello, in bytes, including its params.
const maxHello = 16 << 10

// checkHello validates the first message. Any fault in it ends the connection.
func (v *Validator) checkHello(message []byte) Decision {
	if len(message) > maxHello {
		return goodbye(wire.Malformed,
			"the hello has %d bytes, and the most is %d", len(message), maxHello)
	}
	header, err := wire.ReadHeader(message)
	if err != nil || header.Type != "hello" {
		return goodbye(wire.Malformed,
			`the first message must be a hello, as in {"type":"hello","protocol":%d,"session":1}`,
			wire.Version)
	}
	if header.Protocol != wire.Version {
		return goodbye(wire.Protocol,
			"the client speaks protocol %d and the server protocol %d; reload or update the client",
			header.Protocol, wire.Version)
	}
	var hello wire.Hello
	if json.Unmarshal(message, &hello) != nil {
		return goodbye(wire.Malformed, "a hello's game and tokens must be strings, "+
			"its params an object of strings, and its counts whole numbers")
	}
	if max(hello.Session, hello.Epoch, hello.Heard, hello.Commands, hello.Succeeded) > schema.MaxNumber {
		return goodbye(wire.Range, "a hello's numbers are at most %v", schema.MaxNumber)
	}
	if hello.Game != "" && hello.Game != v.game {
		return goodbye(wire.Protocol,
			"the client was made for the game %.64q, and this server runs %q", hello.Game, v.game)
	}
	if hello.Session == 0 {
		return goodbye(wire.Malformed, "a hello needs a session: a random number from 1 to %v "+
			"that the client keeps while it runs", schema.MaxNumber)
	}
	return Decision{Hello: &hello}
}

func goodbye(code wire.Code, format string, args ...any) Decision {
	return Decision{Goodbye: wire.NewGoodbye(code, fmt.Sprintf(format, args...))}
}
