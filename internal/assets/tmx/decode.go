package tmx

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// decode returns exactly as many cells as a patch declares, or fails. The memory that it uses
// depends on the data, and never on the declared size alone.
func (f *file) decode(p patch, encoding, compression string) (ids []GID) {
	want := p.width * p.height
	var err error
	if encoding == "csv" || p.kind == cellList {
		ids, err = parseCSV(p.text, want)
	} else {
		ids, err = f.parseBase64(p.text, compression, want)
	}
	switch {
	case err != nil:
		f.fail(p.node, "%w", err)
	case len(ids) < want:
		f.fail(p.node, "its data is cut short: it has %d cells, and %d x %d needs %d", len(ids),
			p.width, p.height, want)
	case len(ids) > want:
		f.fail(p.node, "its data has more than the %d cells of its size, %d x %d", want, p.width, p.height)
	default:
		return ids
	}
	return nil
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func skipSpace(text string, i int) int {
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	return i
}

// parseCSV reads comma-separated tile ids. It stops one cell after the number wanted.
func parseCSV(text string, want int) ([]GID, error) {
	ids := make([]GID, 0, min(want, len(text)/2)+1)
	for i := skipSpace(text, 0); i < len(text) && len(ids) <= want; i = skipSpace(text, i+1) {
		start, id := i, uint64(0)
		for ; i < len(text) && text[i]-'0' < 10 && id <= math.MaxUint32; i++ {
			id = id*10 + uint64(text[i]-'0')
		}
		i = skipSpace(text, i)
		if i == start || id > math.MaxUint32 || i < len(text) && text[i] != ',' {
			field, _, _ := strings.Cut(text[start:], ",")
			return nil, fmt.Errorf("cell %d of its data is %.20q, which is not a tile id",
				len(ids)+1, strings.TrimSpace(field))
		}
		ids = append(ids, GID(id))
	}
	return ids, nil
}

// parseBase64 reads tile ids that may be compressed. It stops one cell after the number wanted,
// which defuses a compression bomb.
func (in *inflater) parseBase64(text, compression string, want int) ([]GID, error) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, fmt.Errorf("its data is cut short or damaged: %w", err)
	}
	if compression != "none" && len(data) > 0 {
		data, err = in.inflate(data, compression, 4*(want+1))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("its %s data is cut short", compression)
	}
	if err != nil {
		return nil, fmt.Errorf("its %s data is damaged: %w", compression, err)
	}
	ids := make([]GID, min(len(data)/4, want+1))
	for i := range ids {
		ids[i] = GID(binary.LittleEndian.Uint32(data[4*i:]))
	}
	if len(ids) == want && len(data)%4 != 0 {
		return nil, errors.New("its data ends in the middle of a cell")
	}
	return ids, nil
}

// inflater decompresses data. It reuses its readers, because an infinite map has thousands of small
// chunks.
type inflater struct {
	gzip gzip.Reader
	zlib io.Reader
	zstd *zstd.Decoder
}

func (in *inflater) inflate(data []byte, compression string, limit int) ([]byte, error) {
	r, err := in.reader(bytes.NewReader(data), compression)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, int64(limit)))
}

func (in *inflater) reader(data io.Reader, compression string) (_ io.Reader, err error) {
	switch {
	case compression == "gzip":
		return &in.gzip, in.gzip.Reset(data)
	case compression == "zlib" && in.zlib == nil:
		in.zlib, err = zlib.NewReader(data)
		return in.zlib, err
	case compression == "zlib":
		return in.zlib, in.zlib.(zlib.Resetter).Reset(data, nil)
	case in.zstd == nil:
		in.zstd, err = zstd.NewReader(data, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(4*maxCells))
		return in.zstd, err
	}
	return in.zstd, in.zstd.Reset(data)
}

func (in *inflater) close() {
	if in.zstd != nil {
		in.zstd.Close()
	}
}
