package codec

import (
	"encoding/binary"
	"math"

	"github.com/orrery/orrery/internal/engine/tick"
)

// EncodeHeader writes a world's header. The numbers come first, in eight bytes each, and then
// Paused and Persistent in one byte each. The blob's type says whether the world is Retained.
func EncodeHeader(h tick.Header) []byte {
	blob := beginBlob(headerBlobType(h.Retained), 9*8+2)
	for _, number := range [...]uint64{
		h.Instance, h.Tick, uint64(h.Now), h.NextEntity, uint64(h.LastTimer), h.LastPost,
		h.Random[0], h.Random[1], math.Float64bits(h.SectorSize),
	} {
		blob = binary.LittleEndian.AppendUint64(blob, number)
	}
	blob = appendFlag(blob, h.Paused)
	blob = appendFlag(blob, h.Persistent)
	return sealBlob(blob)
}

// DecodeHeader is the reverse of EncodeHeader.
func DecodeHeader(data []byte) (tick.Header, error) {
	retained := len(data) > 1 && data[1] == retainedBlob
	r := openBlob(data, headerBlobType(retained))
	h := tick.Header{
		Retained:   retained,
		Instance:   r.fixed64(),
		Tick:       r.fixed64(),
		Now:        int64(r.fixed64()),
		NextEntity: r.fixed64(),
		LastTimer:  int64(r.fixed64()),
		LastPost:   r.fixed64(),
		Random:     [2]uint64{r.fixed64(), r.fixed64()},
		SectorSize: math.Float64frombits(r.fixed64()),
		Paused:     r.flag(),
		Persistent: r.flag(),
	}
	if err := r.close(); err != nil {
		return tick.Header{}, err
	}
	return h, nil
}

func headerBlobType(retained bool) byte {
	if retained {
		return retainedBlob
	}
	return headerBlob
}
