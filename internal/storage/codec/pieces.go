package codec

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A split character is written as a head and pieces, each of which is a blob. The store gives them
// back joined end to end, so the body of each starts with the size of its whole blob.

// sizeEnd is where that size ends. It has 4 bytes, and follows the version and the type.
const sizeEnd = 2 + 4

// EncodeHeld writes a character that a world saves. The piece is nil if the save has none for it.
func (c *Codec) EncodeHeld(held *tick.HeldCharacter) (data, piece []byte) {
	if !held.IsSplit() {
		return c.EncodeCharacter(held.Character), nil
	}
	pieces := held.KeptPieces
	if held.Piece != nil {
		piece = c.encodePiece(held.Piece)
		pieces++
	}
	head := binary.AppendUvarint(beginPart(headBlob, 128), uint64(pieces))
	return sealPart(c.appendCharacter(head, held.Character)), piece
}

func (c *Codec) encodePiece(piece *tick.Piece) []byte {
	blob := beginPart(pieceBlob, 16+48*len(piece.Entities))
	blob = binary.AppendUvarint(blob, uint64(len(piece.Removed)))
	for _, id := range piece.Removed {
		blob = binary.AppendUvarint(blob, id)
	}
	return sealPart(c.appendEntities(blob, piece.Entities))
}

func beginPart(blobType byte, bodySize int) []byte {
	return binary.LittleEndian.AppendUint32(beginBlob(blobType, bodySize), 0)
}

func sealPart(blob []byte) []byte {
	binary.LittleEndian.PutUint32(blob[2:], uint32(len(blob)+checksumSize))
	return sealBlob(blob)
}

// openPart opens the blob with which data starts, and returns the data that follows it.
func openPart(data []byte, blobType byte) (r reader, rest []byte) {
	size := 0
	if len(data) >= sizeEnd {
		size = int(binary.LittleEndian.Uint32(data[2:]))
	}
	if size < sizeEnd+checksumSize || size > len(data) {
		r.damaged("it is cut short")
		return r, nil
	}
	r = openBlob(data[:size], blobType)
	if r.err == nil {
		r.rest = r.rest[4:]
	}
	return r, data[size:]
}

// CharacterBody returns the body of a character's blob. If the character is split, that is the body
// of one part with the same entities, in order of id. No value is decoded for that, so one that a later piece has
// replaced need not fit the game.
func CharacterBody(data []byte) ([]byte, error) {
	if len(data) > 1 && data[1] == headBlob {
		return joinPieces(data)
	}
	r := openBlob(data, characterBlob)
	return r.rest, r.err
}

func openCharacter(data []byte) reader {
	body, err := CharacterBody(data)
	return reader{rest: body, err: err}
}

func joinPieces(data []byte) (body []byte, err error) {
	head, data := openPart(data, headBlob)
	pieces := head.uvarint()
	body = binary.LittleEndian.AppendUint64(make([]byte, 0, len(data)+len(head.rest)), head.fixed64())
	body = binary.AppendVarint(body, head.varint())
	roots := head.rawEntities()
	if len(roots) != 1 {
		head.damaged("its head is not one entity")
	}
	if err := head.close(); err != nil {
		return nil, err
	}
	latest, err := readPieces(data, pieces)
	if err != nil {
		return nil, err
	}

	root := roots[0]
	root.componentCount += latest[root.id].componentCount
	root.components = slices.Concat(root.components, latest[root.id].components)
	delete(latest, root.id)
	body = binary.AppendUvarint(body, uint64(1+len(latest)))
	body = root.append(body, 0)
	last := root.id
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		body = latest[id].append(body, last)
		last = id
	}
	return body, nil
}

// readPieces returns the last version of each entity that the pieces have not removed.
func readPieces(data []byte, count uint64) (map[uint64]rawEntity, error) {
	latest := map[uint64]rawEntity{}
	for range count {
		var piece reader
		piece, data = openPart(data, pieceBlob)
		for range piece.count(1) {
			delete(latest, piece.uvarint())
		}
		for _, e := range piece.rawEntities() {
			latest[e.id] = e
		}
		if err := piece.close(); err != nil {
			return nil, err
		}
	}
	left := reader{rest: data}
	return latest, left.close()
}

// rawEntity is an entity whose values are still encoded.
type rawEntity struct {
	id             uint64
	componentCount int
	components     []byte
	timers         []byte // This starts with their count.
}

// append writes an entity as appendEntities does, after the one with the given id.
func (e rawEntity) append(dst []byte, after uint64) []byte {
	dst = binary.AppendVarint(dst, int64(e.id-after))
	dst = binary.AppendUvarint(dst, uint64(e.componentCount))
	return append(append(dst, e.components...), e.timers...)
}

func (r *reader) rawEntities() (entities []rawEntity) {
	r.skimEntities(func(int64) {}, func(e rawEntity) { entities = append(entities, e) })
	return entities
}

// skimEntities reads a list of entities without decoding their values. It passes the shape of each
// value to use, and each entity to visit.
func (r *reader) skimEntities(use func(shape int64), visit func(rawEntity)) {
	value := func() {
		if shape, _ := r.value(); r.err == nil {
			use(shape)
		}
	}
	var e rawEntity
	for range r.count(minEntitySize) {
		e.id += uint64(r.varint())
		e.componentCount = r.count(minValueSize)
		start := r.rest
		for range e.componentCount {
			value()
		}
		e.components = start[:len(start)-len(r.rest)]
		start = r.rest
		for range r.count(minTimerSize) {
			r.varint() // Skip the timer's ID.
			r.flag()   // Skip Dated.
			r.varint() // Skip Due.
			value()
		}
		e.timers = start[:len(start)-len(r.rest)]
		visit(e)
	}
}
