package export

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/schema"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// printer writes the lines of an export. After its first error it writes nothing, so a failed
// export has no closing line.
type printer struct {
	game
	out   *bufio.Writer
	line  []byte // This is the line that is being built.
	posts int64  // This counts the posts that have been printed.
	err   error
}

// newPrinter prints the first line. retired names the character migrations that the characters do
// not need, besides those that the game declares.
func newPrinter(compiled *rules.Game, to io.Writer, retired []string) *printer {
	p := &printer{game: newGame(compiled), out: bufio.NewWriterSize(to, 64<<10)}
	p.text(`{"format":`, formatName)
	p.number(`,"version":`, version)
	p.text(`,"game":`, compiled.Name)
	ids := compiled.Catalogue.MigrationIDs()
	for _, name := range retired {
		ids = append(ids, schema.CharacterMigrationPrefix+name)
	}
	if len(ids) > 0 {
		before := `,"migrated":[`
		for _, id := range ids {
			p.text(before, id)
			before = ","
		}
		p.raw("]")
	}
	p.endLine()
	return p
}

func (p *printer) close() error {
	p.raw(`{"end":true`)
	p.endLine()
	if p.err != nil {
		return p.err
	}
	return p.out.Flush()
}

func (p *printer) key(key []byte) {
	p.text(`{"key":`, base64.StdEncoding.EncodeToString(key))
	p.endLine()
}

func (p *printer) header(name tick.WorldID, h tick.Header) {
	p.world(`{"world":`, name)
	p.line = fmt.Appendf(p.line, `,"header":{"instance":"%d","tick":"%d","now":"%d","paused":%t,"nextEntity":"%d",`+
		`"lastTimer":"%d","lastPost":"%d","random":["%d","%d"],"sectorSize":`,
		h.Instance, h.Tick, h.Now, h.Paused, h.NextEntity, h.LastTimer, h.LastPost, h.Random[0], h.Random[1])
	p.line = fmt.Appendf(schema.AppendFloat(p.line, h.SectorSize, 64), `,"persistent":%t`, h.Persistent)
	if h.Retained {
		p.line = append(p.line, `,"retained":true`...)
	}
	p.line = append(p.line, '}')
	p.endLine()
}

func (p *printer) made(name tick.WorldID, s tick.Sector) {
	p.world(`{"world":`, name)
	p.line = fmt.Appendf(p.line, `,"made":{"x":%d,"y":%d}`, s.X, s.Y)
	p.endLine()
}

func (p *printer) character(holder tick.WorldID, player string, ch tick.Character) {
	p.world(`{"world":`, holder)
	p.text(`,"player":`, player)
	p.line = fmt.Appendf(p.line, `,"character":{"instance":"%d","now":"%d"}`, ch.Instance, ch.Now)
	p.endLine()
	for _, e := range slices.SortedFunc(slices.Values(ch.Entities), byID) {
		p.entity(holder, player, e)
	}
}

func (p *printer) link(link store.AccountLink) {
	p.text(`{"account":`, link.Account)
	p.text(`,"player":`, link.Player)
	p.endLine()
}

func byID(a, b tick.Entity) int { return cmp.Compare(a.ID, b.ID) }

func (p *printer) entity(name tick.WorldID, player string, e tick.Entity) {
	p.world(`{"world":`, name)
	if player != "" {
		p.text(`,"player":`, player)
	}
	if e.ID == worldEntity {
		p.values(`,"resources":`, schema.Resources, e.Components...)
	} else {
		p.number(`,"entity":`, int64(e.ID))
		p.values(`,"components":`, schema.Components, e.Components...)
	}
	before := `,"timers":[{"id":`
	for _, t := range e.Timers {
		p.number(before, t.ID)
		p.line = strconv.AppendBool(append(p.line, `,"dated":`...), t.Dated)
		p.number(`,"due":`, t.Due)
		p.values(`,"event":`, schema.Events, t.Event)
		before = `},{"id":`
	}
	if len(e.Timers) > 0 {
		p.raw("}]")
	}
	p.endLine()
}

// post prints a post. It numbers the posts from 1, since an import does not keep the store's
// numbers.
func (p *printer) post(post store.Post, envelope tick.Envelope, event any) {
	p.posts++
	p.text(`{"post":`, post.ID)
	p.number(`,"order":`, p.posts)
	p.world(`,"from":`, post.From)
	if envelope.Sender != "" {
		p.text(`,"sender":`, envelope.Sender)
	}
	if sent := envelope.Sent; sent != (tick.Moment{}) {
		p.line = fmt.Appendf(p.line, `,"sent":{"instance":"%d","now":"%d"}`, sent.Instance, sent.Now)
	}
	if envelope.Undelivered() {
		to := envelope.Addressee
		p.world(`,"addressee":{"world":`, to.World)
		p.text(`,"player":`, to.Player)
		p.text(`},"reason":`, envelope.Reason)
	}
	p.world(`,"to":{"world":`, post.To.World)
	p.text(`,"player":`, post.To.Player)
	p.values(`},"event":`, schema.Events, event)
	p.endLine()
}

// values writes an object in order of name, so that the order of declarations does not show.
func (p *printer) values(before string, family schema.Family, pointers ...any) {
	type value struct {
		*schema.Named
		pointer any
	}
	values := make([]value, 0, 8)
	for _, pointer := range pointers {
		t := p.types[family][reflect.TypeOf(pointer)]
		if t == nil {
			p.err = cmp.Or(p.err, fmt.Errorf("%T is not a saved %s", pointer, family))
			return
		}
		values = append(values, value{t, pointer})
	}
	slices.SortFunc(values, func(a, b value) int { return cmp.Compare(a.Name, b.Name) })
	p.raw(before)
	p.raw("{")
	comma := ""
	for _, v := range values {
		p.text(comma, v.Name)
		p.raw(":")
		p.line = v.Type.AppendJSON(p.line, reflect.ValueOf(v.pointer).UnsafePointer())
		comma = ","
	}
	p.raw("}")
}

func (p *printer) raw(text string) { p.line = append(p.line, text...) }

func (p *printer) text(before, text string) {
	p.line = schema.AppendText(append(p.line, before...), text)
}

func (p *printer) number(before string, n int64) {
	p.line = schema.AppendInt(append(p.line, before...), n, false)
}

func (p *printer) world(before string, name tick.WorldID) {
	if name == (tick.WorldID{}) {
		p.text(before, "")
	} else {
		p.text(before, name.String())
	}
}

func (p *printer) endLine() {
	p.raw("}")
	if p.err == nil && len(p.line) > maxLine {
		p.err = fmt.Errorf("the line that starts %.80s is longer than the %d MiB that an import takes",
			p.line, maxLine>>20)
	}
	if p.err == nil {
		_, p.err = p.out.Write(append(p.line, '\n'))
	}
	p.line = p.line[:0]
}
