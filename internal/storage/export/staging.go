package export

import (
	"context"
	"fmt"
	"math"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
)

// staging holds what an import has read and not yet stored. Lines may come in any order, so it
// sorts them, on disk if there are many. The import then needs only one world or one character in
// memory at a time.
type staging struct {
	entities   sorter[stagedEntity]        // These belong to worlds. The key is worldDraft.key.
	characters sorter[stagedCharacterLine] // The key is the player.
	links      sorter[store.AccountLink]   // The key is the account.
	bans       sorter[store.Ban]           // The key is the player.
	posts      sorter[store.Post]          // The key is postKey.

	// uniqueNames has the line of each name that may occur only once. The key is the byte of its
	// nameRule, and then the name.
	uniqueNames sorter[int]
	// characterIDs has the ids that worlds gave out to the entities of characters. The key is
	// worldDraft.key, and then the id.
	characterIDs sorter[idOnLine]
}

// sorterControl is what all sorters have in common, whatever their type of record.
type sorterControl interface {
	configure(folder string, b *budget)
	close()
}

func (s *staging) sorters() []sorterControl {
	return []sorterControl{
		&s.entities, &s.characters, &s.links, &s.bans, &s.posts, &s.uniqueNames, &s.characterIDs,
	}
}

func (s *staging) close() {
	for _, each := range s.sorters() {
		each.close()
	}
}

// stagedEntity is the line of an entity, or of a world's resources.
type stagedEntity struct {
	_          struct{} `cbor:",toarray"`
	ID, Parent uint64
	Home       int64
	Line       int
	Timers     []int64 // These are the ids of its timers.
	Row        []byte
}

// stagedCharacterLine is any line that belongs to a character.
type stagedCharacterLine struct {
	_                     struct{} `cbor:",toarray"`
	Line                  int
	HolderKind, HolderKey string
	// Entity is nil for the line with the key "character", which gives Instance and Now.
	Entity   *stagedEntity
	Instance uint64
	Now      int64
}

type idOnLine struct {
	_    struct{} `cbor:",toarray"`
	ID   uint64
	Line int
}

// postKey sorts posts by their "order", which may be negative.
func postKey(order int64) string { return numberKey(uint64(order) + math.MaxInt64 + 1) }

// nameRule is a sort of name that may occur only once in a file.
type nameRule byte

const (
	linkedAccount nameRule = iota
	linkedPlayer
	bannedPlayer
	postID
)

// repeatedName gives the error for each nameRule, from the name and its first line.
var repeatedName = [...]string{
	linkedAccount: "the account %q is already linked, on line %d",
	linkedPlayer:  "the player %q is already linked, on line %d",
	bannedPlayer:  "the player %q is already banned, on line %d",
	postID:        "the post %q is already on line %d",
}

func (s *staging) addUniqueName(rule nameRule, name string, line int) error {
	return s.uniqueNames.add(string(rune(rule))+name, &line)
}

func (s *staging) checkUniqueNames(ctx context.Context) error {
	var lastKey string
	var lastLine int
	return s.uniqueNames.each(ctx, func(key string, line int) error {
		if key == lastKey {
			return atLine(line, fmt.Errorf(repeatedName[key[0]], key[1:], lastLine))
		}
		lastKey, lastLine = key, line
		return nil
	})
}

// eachCharacter loads the characters one at a time, in order of player, and visits each.
func (im *importer) eachCharacter(ctx context.Context, visit func(*characterDraft) error) error {
	lines := im.staged.characters.open(ctx)
	for lines.valid {
		ch := &characterDraft{
			owner:  owner{firstLine: lines.record.Line},
			player: lines.key,
			holder: lines.record.holder(),
		}
		for ; lines.valid && lines.key == ch.player; lines.next() {
			if err := ch.addLine(lines.record, &im.budget); err != nil {
				return atLine(lines.record.Line, err)
			}
		}
		if lines.err != nil {
			break
		}
		if err := ch.sort(); err != nil {
			return err
		}
		if err := visit(ch); err != nil {
			return err
		}
	}
	return lines.err
}

func (l stagedCharacterLine) holder() tick.WorldID {
	return tick.WorldID{Kind: l.HolderKind, Key: l.HolderKey}
}

// eachWorld visits the worlds in the order in which the file first names them. A world has its
// entities only during its visit.
func (im *importer) eachWorld(ctx context.Context, visit func(*worldDraft) error) error {
	entities := im.staged.entities.open(ctx)
	for _, w := range im.worldList {
		if err := im.loadWorld(w, entities); err != nil {
			return err
		}
		if err := visit(w); err != nil {
			return err
		}
		w.contents = contents{}
	}
	return entities.err
}

// loadWorld gives a world its entities, which the cursor has reached.
func (im *importer) loadWorld(w *worldDraft, entities *cursor[stagedEntity]) error {
	for key := w.key(); entities.valid && entities.key == key; entities.next() {
		if err := w.addEntity(entities.record, &im.budget); err != nil {
			return atLine(entities.record.Line, err)
		}
	}
	if entities.err != nil {
		return entities.err
	}
	if err := w.sort(); err != nil {
		return err
	}
	return im.assignRetiredHomes(w)
}
