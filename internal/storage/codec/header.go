package codec

import (
	"encoding/binary"
	"math"

	"github.com/orrery/orrery/internal/engine/tick"
)

// EncodeHeader writes a world's header: its fields in order, eight bytes each, and last Paused and Persistent in one each.
// The blob's sort says whether it is Retained.
func EncodeHeader(h tick.Header) []byte {
	blob := begin(headerSort(h.Retained), 9*8+2)
	for _, word := range [...]uint64{
		h.Instance, h.Tick, uint64(h.Now), h.NextEntity, uint64(h.LastTimer), h.LastPost,
		h.Random[0], h.Random[1], math.Float64bits(h.SectorSize),
	} {
		blob = binary.LittleEndian.AppendUint64(blob, word)
	}
	return seal(appendFlag(appendFlag(blob, h.Paused), h.Persistent))
}

// DecodeHeader is the reverse of EncodeHeader.
func DecodeHeader(data []byte) (tick.Header, error) {
	retained := len(data) > 1 && data[1] == retainedBlob
	r := open(data, headerSort(retained))
	h := tick.Header{
		Retained: retained,
		Instance: r.word(), Tick: r.word(), Now: int64(r.word()),
		NextEntity: r.word(), LastTimer: int64(r.word()), LastPost: r.word(),
		Random: [2]uint64{r.word(), r.word()}, SectorSize: math.Float64frombits(r.word()), Paused: r.flag(), Persistent: r.flag(),
	}
	if err := r.close(); err != nil {
		return tick.Header{}, err
	}
	return h, nil
}

func headerSort(retained bool) byte {
	if retained {
		return retainedBlob
	}
	return headerBlob
}
