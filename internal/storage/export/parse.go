package export

import (
	"encoding/base64"
	"errors"
	"fmt"
	"hash/fnv"
	"math"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// parseRecord reads one line. Each type of line is recognised by a key that no other type has.
func (im *importer) parseRecord(o object, line int) {
	switch {
	case o.has("format"):
		im.parseFormat(o, line)
	case o.has("entity") || o.has("components") || o.has("resources"):
		im.parseEntity(o, line)
	case o.has("made"):
		im.parseGeneratedSector(o, line)
		o.fail(im.budget.hold(sectorCost))
	case o.has("header"):
		im.parseHeader(o, line)
	case o.has("character"):
		im.parseCharacter(o, line)
	case o.has("account"):
		im.parseLink(o, line)
	case o.has("banned"):
		im.parseBan(o, line)
	case o.has("post"):
		im.parsePost(o, line)
	case o.has("key"):
		im.parseKey(o, line)
	case o.has("end"):
		o.allow("end")
		if !o.flag("end") {
			o.fail(errors.New(`the closing line is {"end":true}`))
		}
		im.onlyOnce(o, "end", line)
	default:
		o.fail(errors.New("it is no line of an export, each of which has one of the keys " +
			"format, key, header, resources, entity, made, character, account, banned, post and end"))
	}
}

func (im *importer) onlyOnce(o object, key string, line int) {
	if first := im.onceLines[key]; first != 0 {
		o.fail(fmt.Errorf("%q is already on line %d; a file holds one export", key, first))
	}
	im.onceLines[key] = line
}

func (im *importer) parseFormat(o object, line int) {
	im.onlyOnce(o, "format", line)
	if name := o.text("format"); name != formatName {
		o.fail(fmt.Errorf("the format is %.80q, and that of an export is %q", name, formatName))
	}
	o.need("version")
	n := o.signed("version", 64)
	if n > version {
		o.fail(fmt.Errorf("the export is in format %d, and this build reads up to %d; use a newer build",
			n, version))
	} else if n < 1 {
		o.fail(fmt.Errorf("there is no format %d", n))
	}
	o.allow("format", "version", "game", "migrated")
	o.need("game")
	if name := o.text("game"); name != im.Name {
		o.fail(fmt.Errorf("the export is of the game %.80q, and this is %q; "+
			"if it has been renamed, change this line", name, im.Name))
	}
	if n >= 2 { // Version 1 did not list the migrations.
		im.parseMigrated(o)
	}
}

// parseMigrated notes which of the game's migrations the exporting build lacked, and so has not
// run.
func (im *importer) parseMigrated(o object) {
	im.pending = map[string]bool{}
	for _, id := range im.Catalogue.MigrationIDs() {
		im.pending[id] = true
	}
	migrated := o.array("migrated")
	for _, m := range migrated.members {
		id := migrated.text(m.Key)
		delete(im.pending, id)
		im.rememberIfRetired(id)
	}
	for _, lineage := range im.lineages {
		if len(lineage.Migrations) > 0 {
			o.fail(errors.New("it says which migrations have run, and comes after values that depend on that; " +
				"move this line to the top"))
		}
	}
}

func (im *importer) parseKey(o object, line int) {
	o.allow("key")
	im.onlyOnce(o, "key", line)
	var err error
	im.key, err = base64.StdEncoding.DecodeString(o.text("key"))
	if err != nil || len(im.key) == 0 {
		o.fail(errors.New("the signing key is not in base64; restore the line, or remove it to keep the store's key"))
	}
}

// worldOf returns the world that a line is about, or nil if the line has an error.
func (im *importer) worldOf(o object, line int) *worldDraft {
	name := o.world("world")
	if w := im.worlds[name]; w != nil {
		return w
	}
	if name.Kind == "" {
		o.fail(errors.New(`it names no world; give it one, as in "world":"kind/key"`))
	}
	o.fail(im.checkKind(name.Kind))
	o.fail(rules.CheckKey(name.Key))
	if *o.err != nil {
		return nil
	}
	w := &worldDraft{name: name, kind: im.kind(name.Kind), owner: owner{firstLine: line}}
	im.worlds[name] = w
	im.worldList = append(im.worldList, w)
	im.summary.Worlds++
	o.fail(im.budget.hold(worldCost + len(name.Key)))
	return w
}

// characterLine reads what all the lines of a character have: its player, and its world.
func (im *importer) characterLine(o object, line int) (player string, _ stagedCharacterLine) {
	player, holder := o.text("player"), o.world("world")
	if player == "" {
		o.fail(errors.New(`it names no "player"`))
	}
	o.fail(im.checkKind(holder.Kind))
	return player, stagedCharacterLine{Line: line, HolderKind: holder.Kind, HolderKey: holder.Key}
}

func (im *importer) parseHeader(o object, line int) {
	o.allow("world", "header")
	w := im.worldOf(o, line)
	if w == nil {
		return
	}
	if w.headLine != 0 {
		o.fail(fmt.Errorf("the world %q already has a header, on line %d", w.name, w.headLine))
	}
	h := o.object("header")
	h.allow("instance", "tick", "now", "paused", "nextEntity", "lastTimer", "lastPost",
		"random", "sectorSize", "persistent", "retained")
	random := h.array("random")
	random.allow("0", "1")
	w.headLine = line
	w.header = tick.Header{
		Instance:   h.unsigned("instance", 64),
		Tick:       h.unsigned("tick", 64),
		Now:        h.signed("now", 64),
		Paused:     h.flag("paused"),
		NextEntity: h.unsigned("nextEntity", 64),
		LastTimer:  h.signed("lastTimer", 64),
		LastPost:   h.unsigned("lastPost", 64),
		Random:     [2]uint64{random.unsigned("0", 64), random.unsigned("1", 64)},
		SectorSize: h.float("sectorSize"),
		Persistent: h.flag("persistent"),
		Retained:   h.flag("retained"),
	}
	if !h.has("instance") { // Derive one from the name, since no two worlds may share one.
		hash := fnv.New64a()
		hash.Write([]byte(w.name.String()))
		w.header.Instance = hash.Sum64()
	}
	if size := w.header.SectorSize; !(size >= 0) || math.IsInf(size, 0) {
		o.fail(fmt.Errorf(`"header.sectorSize" is %v; use a positive number, or 0`, size))
	}
	if w.header.NextEntity > 1<<idBits {
		o.fail(fmt.Errorf(`"header.nextEntity" is %d, and ids are below 2^%d`, w.header.NextEntity, idBits))
	}
}

func (im *importer) parseGeneratedSector(o object, line int) {
	o.allow("world", "made")
	at := o.object("made")
	at.allow("x", "y")
	at.need("x", "y")
	s := tick.Sector{X: int32(at.signed("x", 32)), Y: int32(at.signed("y", 32))}
	if min(s.X, s.Y) < -maxSectorCoordinate || max(s.X, s.Y) > maxSectorCoordinate {
		o.fail(fmt.Errorf("the sector %d, %d is beyond the edge of the world", s.X, s.Y))
	}
	if w := im.worldOf(o, line); w != nil {
		w.made = append(w.made, s)
	}
}

func (im *importer) parseCharacter(o object, line int) {
	o.allow("world", "player", "character")
	player, staged := im.characterLine(o, line)
	head := o.object("character")
	head.allow("instance", "now")
	staged.Instance = head.unsigned("instance", 64)
	staged.Now = head.signed("now", 64)
	o.fail(im.staged.characters.add(player, &staged))
	im.summary.Characters++
}

func (im *importer) parsePost(o object, line int) {
	o.allow("post", "order", "from", "sender", "sent", "addressee", "reason", "to", "event")
	o.need("to", "event")
	to := o.object("to")
	to.allow("world", "player")
	post := store.Post{
		ID:   o.text("post"),
		From: o.world("from"),
		To:   tick.Address{Player: to.text("player"), World: to.world("world")},
	}
	order := int64(math.MaxInt64)
	if o.has("order") {
		order = o.signed("order", 64)
	}
	if post.ID == "" {
		o.fail(errors.New(`"post" is empty; give it an id that no other post has`))
	}
	o.fail(im.staged.addUniqueName(postID, post.ID, line))
	o.fail(im.checkKind(post.To.World.Kind))
	if event := im.event(o); event != nil {
		post.Data = im.codec.EncodePost(envelopeOf(o), event)
		o.fail(im.staged.posts.add(postKey(order), &post))
		im.summary.Posts++
	}
}

// envelopeOf reads what a post's line says beyond where it is from and where it goes.
func envelopeOf(o object) tick.Envelope {
	envelope := tick.Envelope{Sender: o.text("sender"), Reason: o.text("reason")}
	if o.has("sent") {
		sent := o.object("sent")
		sent.allow("instance", "now")
		sent.need("instance", "now")
		envelope.Sent = tick.Moment{Instance: sent.unsigned("instance", 64), Now: sent.signed("now", 64)}
	}
	if envelope.Undelivered() || o.has("addressee") {
		o.need("addressee", "reason")
		to := o.object("addressee")
		to.allow("world", "player")
		name := to.world("world")
		envelope.Addressee = tick.Address{Player: to.text("player"), World: name}
	}
	return envelope
}
