// Package store defines the database that a game is saved in, and the rules that all its
// implementations share. A store keeps worlds, characters, account links, bans and posts by name,
// and does not know what their bytes mean.
package store

import (
	"context"

	"github.com/orrery/orrery/internal/engine/tick"
)

// Store is a database. Any goroutine may use it. Reads see every commit that has returned, and
// never wait for one that has not. Neither the caller nor the store may change a slice once it has
// been passed in or returned.
type Store interface {
	Journals

	// Commit applies a change whole or not at all, and returns once it would survive a loss of
	// power. It is safe to retry after any error but ErrConflict and ErrDamaged: see WorldChange.
	// If ctx ends first, the change may still be applied, but never after a later commit.
	Commit(ctx context.Context, change Change) error

	// World returns a world and its rows of home 0, as of one moment. If there is no such world,
	// the record's Serial is 0.
	World(ctx context.Context, name tick.WorldID) (WorldRecord, []Row, error)
	// Worlds lists the names of the worlds of a kind.
	Worlds(ctx context.Context, kind string) ([]tick.WorldID, error)
	// Kinds lists the kinds that have a saved world. Its cost does not grow with the number of
	// rows.
	Kinds(ctx context.Context) ([]string, error)
	// Rows returns the rows of some homes of a world, in order of home and block, in one query.
	Rows(ctx context.Context, name tick.WorldID, homes []int64) ([]Row, error)
	// Character returns a player's character, in one query. If there is none, its Version is 0.
	Character(ctx context.Context, player string) (Character, error)
	// Held returns the characters whose Holder is the given world, in order of player. It returns
	// none for the zero name.
	Held(ctx context.Context, name tick.WorldID) ([]Character, error)
	// Holders lists the worlds that hold a character, in order of kind and key.
	Holders(ctx context.Context) ([]tick.WorldID, error)
	// Posts returns up to limit of the posts to an address whose Seq is above after, in order of
	// Seq.
	Posts(ctx context.Context, to tick.Address, after int64, limit int) ([]Post, error)
	// CountPosts counts the posts to an address.
	CountPosts(ctx context.Context, to tick.Address) (int, error)
	// Redirect deletes the post with the given id and stores another in its place, in one
	// transaction and as durably as Commit. If there is no such post it does nothing, so a retry
	// never makes a second post.
	Redirect(ctx context.Context, id string, with Post) error
	// Addressees lists the worlds that have posts waiting.
	Addressees(ctx context.Context) ([]tick.WorldID, error)

	// Linked returns the player whom an account is linked to, or "".
	Linked(ctx context.Context, account string) (player string, err error)
	// LinkedTo returns the account that is linked to a player, or "".
	LinkedTo(ctx context.Context, player string) (account string, err error)
	// HeldLinks returns the links of the characters that Held returns, in order of account.
	HeldLinks(ctx context.Context, name tick.WorldID) ([]AccountLink, error)
	// Link ties an account to a player, as durably as Commit. It returns ErrConflict if either is
	// linked to another. Making the same link again does nothing.
	Link(ctx context.Context, account, player string) error

	// Banned returns a player's ban. If there is none, its Player is "".
	Banned(ctx context.Context, player string) (Ban, error)
	// Bans returns up to limit bans, the latest Since first, and then in order of player.
	Bans(ctx context.Context, limit int) ([]Ban, error)
	// Ban stores a ban in place of any that its player has, as durably as Commit.
	Ban(ctx context.Context, ban Ban) error
	// Unban deletes a player's ban, if there is one.
	Unban(ctx context.Context, player string) error

	// Reserve takes count numbers from a sequence, as durably as Commit, and returns the first.
	// That is the lowest number which is at least from and above all that were taken before.
	// Sequences start at 0, and Replace does not reset them.
	Reserve(ctx context.Context, sequence, from, count int64) (first int64, err error)

	// Shapes returns every shape, in order of number.
	Shapes(ctx context.Context) ([]Shape, error)
	// AddShapes gives a number to each text that has none, and writes nothing if all have. Numbers
	// start at 1 and are never used twice.
	AddShapes(ctx context.Context, texts []string) error
	// DropShapes forgets shapes that nothing uses.
	DropShapes(ctx context.Context, numbers []int64) error
	// Key returns the signing key. If there is none, it stores fresh as the key first.
	Key(ctx context.Context, fresh []byte) ([]byte, error)
	// SetKey replaces the signing key, as durably as Commit.
	SetKey(ctx context.Context, key []byte) error

	// Certificate returns an entry of those that keep TLS certificates and their keys, or nothing if
	// the name has none. Scan and Replace leave these entries alone.
	Certificate(ctx context.Context, name string) ([]byte, error)
	// SwapCertificate stores an entry as durably as Commit, if the name has none or still has old.
	// It returns ErrConflict if the name has anything but next afterwards.
	SwapCertificate(ctx context.Context, name string, old, next []byte) error

	// Scan visits everything as of one moment, in the order of Visitor's fields. Each world is
	// followed by its rows, in order of home and block. The memory that Scan needs does not grow
	// with the store. It stops at the first error, and returns it.
	Scan(ctx context.Context, visit Visitor) error
	// Replace empties the store and lets fill put in the new contents, all in one transaction. If
	// fill fails, nothing changes. The signing key stays unless fill gives one. Unless overwrite is
	// set, Replace returns ErrNotEmpty if the store has a world, a character, a link, a ban or a
	// post.
	Replace(ctx context.Context, overwrite bool, fill func(put Visitor) error) error

	// Close waits for the commit in progress. Later calls of any method fail.
	Close() error
}

// Replicated is a Store whose database may be replaced by a copy that lags. If the copy lacks a write
// that the store has made or read, all writes fail with ErrLostWrites until AcceptLoss. So does
// Registry.Renew, and Registry.Register accepts the loss.
type Replicated interface {
	// Lost returns a channel that is closed once writes are found to be missing.
	Lost() <-chan struct{}
	// AcceptLoss says that nothing which came from the database is in use any more.
	AcceptLoss()
}

// Visitor receives the contents of a store. Scan skips the things whose function is nil.
type Visitor struct {
	// Total is told how many worlds, rows, characters, links, bans and posts there are in all. It
	// is nil in the Visitor that Replace hands out.
	Total     func(count int64)
	Key       func(key []byte) error
	Shape     func(Shape) error
	World     func(WorldRecord) error
	Row       func(tick.WorldID, Row) error
	Character func(Character) error
	Link      func(AccountLink) error // Links come in order of account.
	Ban       func(Ban) error         // Bans come in order of player.
	// Posts come in order of Seq. Replace keeps their order, but gives them new numbers.
	Post func(Post) error
}

// WorldRecord is a world without its rows.
type WorldRecord struct {
	Name   tick.WorldID
	Serial int64 // The serial goes up by one with each save.
	Header []byte
}

// Row is the unit in which a world's entities are saved.
type Row struct {
	// Home is the sector that the entities are in, as codec.Home numbers it. The rows of home 0
	// belong to no sector, and are loaded with the world.
	Home int64
	// Block is the range of entity ids that the row covers.
	Block int64
	Data  []byte
}

// Character is a player's entity with everything inside it.
type Character struct {
	Player  string
	Version int64 // The version goes up by one with each write.
	// Holder is the world that the character was in, or was travelling to, when it was written. It
	// is zero for an absent player.
	Holder tick.WorldID
	// When a character is read, Data is what was last written to it, followed by all of its pieces.
	Data []byte

	// Only Commit uses these, so that a large character need not be written whole. KeptPieces must be
	// the number of stored pieces, or else 0, which deletes them. Piece is then added, unless it is empty.
	KeptPieces int
	Piece      []byte
}

// Pieces returns how many pieces a character has once it is committed.
func (c Character) Pieces() int { return c.KeptPieces + min(len(c.Piece), 1) }

// AccountLink makes an account play as an existing player. An account or a player is in at most one
// link, and neither id is empty.
type AccountLink struct{ Account, Player string }

// Post is an event that waits to be handled.
type Post struct {
	Seq  int64 // The store gives ascending numbers, and never uses one twice.
	ID   string
	From tick.WorldID
	To   tick.Address
	Data []byte
}

// Shape describes how one type was laid out when it was written.
type Shape struct {
	Number int64
	Text   string
}

// Change is one transaction.
type Change struct {
	// World is nil if the change saves no world.
	World *WorldChange
	// Characters are the characters to write. Each Version must be one more than the stored one, or
	// 1 for a new character.
	Characters []Character
	// Erase lists the players to delete, with their character, their link and the posts to them.
	Erase []string
	// Posts are the posts to add. One whose ID is already stored is skipped.
	Posts []Post
	// Taken lists the ids of the posts to delete. An id that is not stored is ignored.
	Taken []string
}

// WorldChange is the part of a Change that saves or deletes one world. Its Serial must be one more
// than the stored one.
//
// A caller that never got its answer may send the same change again. The commit then succeeds and
// does nothing. A retry is recognised because Serial and Header equal the stored ones, or because
// it deletes a world that is already gone and its Serial is above 1.
type WorldChange struct {
	WorldRecord
	Rows   []Row // A row whose Data is nil is deleted.
	Delete bool  // Delete removes the world and all its rows.
}
