package tmx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// loader reads the files of one map, each once, and counts what they use against the limits.
type loader struct {
	fsys fs.FS
	done map[[2]string]any // The files that have been read, by kind and path.
	open []string          // The files that are being read, the outermost first.
	inflater
	project

	// These are the totals so far, which the limits apply to.
	bytes, nodes, declared, stored, copies int
}

func newLoader(fsys fs.FS) *loader { return &loader{fsys: fsys, done: map[[2]string]any{}} }

// read parses a file and returns what build makes of it. kind says whether the file must be a map,
// a tileset, a template or a project.
func read[T any](l *loader, name, kind string, build func(*file, *node) *T) (*T, error) {
	if made, ok := l.done[[2]string{kind, name}]; ok {
		return made.(*T), nil
	}
	if i := slices.Index(l.open, name); i >= 0 {
		return nil, fmt.Errorf("these files form a loop: %s -> %s", strings.Join(l.open[i:], " -> "), name)
	}
	if len(l.open) == maxChain {
		return nil, fmt.Errorf("%s: more than %d files lead one to the next", name, maxChain)
	}
	l.open = append(l.open, name)
	defer func() { l.open = l.open[:len(l.open)-1] }()

	source, err := l.text(name)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the %s: %w", name, kind, err)
	}
	f := &file{loader: l, path: name, source: source}
	root := f.parse(kind)
	if f.err != nil {
		return nil, f.err
	}
	made := build(f, root)
	if f.err != nil {
		return nil, f.err
	}
	l.done[[2]string{kind, name}] = made
	return made, nil
}

// text returns a file as UTF-8, with no byte order mark.
func (l *loader) text(name string) ([]byte, error) {
	info, err := fs.Stat(l.fsys, name)
	var pathError *fs.PathError
	switch {
	case errors.Is(err, fs.ErrInvalid), errors.Is(err, fs.ErrNotExist) && !fs.ValidPath(name):
		return nil, fmt.Errorf("%w, or lies outside the folder that was given", fs.ErrNotExist)
	case errors.As(err, &pathError):
		return nil, pathError.Err
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > int64(maxBytes-l.bytes):
		return nil, fmt.Errorf("it has %d bytes, and the limit for a map and its files is %d MiB",
			info.Size(), maxBytes>>20)
	}
	l.bytes += int(info.Size())
	opened, err := l.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	text := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = text.ReadFrom(transform.NewReader(io.LimitReader(opened, info.Size()),
		unicode.BOMOverride(transform.Nop)))
	return text.Bytes(), err
}

// parse reads the file into a tree. It tells XML from JSON by the first character, because the
// extension may be anything.
func (f *file) parse(kind string) (root *node) {
	if !utf8.Valid(f.source) {
		f.failAt(firstInvalidUTF8(f.source),
			"the file is not UTF-8 text; save it from Tiled as XML or JSON")
		return nil
	}
	var found string
	start := bytes.TrimSpace(f.source)
	switch {
	case len(start) == 0:
		f.failAt(0, "the file is empty")
	case start[0] == '<':
		root = f.parseXML()
		found = root.name
	case start[0] == '{':
		root = f.parseJSON()
		found = root.str("type")
		hasKey := func(key string) bool { return root.get(key) != nil }
		if found == "" && slices.ContainsFunc(identifyingKeys[kind], hasKey) {
			found = kind
		}
	default:
		f.failAt(0, "the file is neither XML nor JSON")
	}
	if found == "" {
		f.failAt(0, "the file is not a Tiled %s", kind)
	} else if found != kind {
		f.failAt(0, "the file holds a %q, not a Tiled %s", found, kind)
	}
	return root
}

// firstInvalidUTF8 returns the offset of the first byte that is not part of a valid character.
func firstInvalidUTF8(text []byte) (offset int) {
	for {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

// identifyingKeys has keys that identify each kind of file, for JSON that does not state its type.
var identifyingKeys = map[string][]string{
	"map":      {"layers"},
	"tileset":  {"tilewidth"},
	"template": {"object"},
	"project":  {"folders", "propertyTypes"},
}

// resolve returns the path of a file that this one names.
func (f *file) resolve(name string) string {
	name = slashed(name)
	if path.IsAbs(name) || strings.Index(name, ":") == 1 {
		return name
	}
	return path.Join(path.Dir(f.path), name)
}

func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }
