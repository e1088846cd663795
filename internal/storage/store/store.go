// Package store keeps bytes safe. It knows worlds, characters, links, bans and posts by name, and nothing of what is in them.
package store

import (
	"context"
	"errors"

	"github.com/orrery/orrery/internal/engine/tick"
)

// The errors that trying again cannot mend.
var (
	// ErrConflict means that something else has written what a change was based on. Nothing of the change was applied.
	ErrConflict = errors.New("the store has changed since this was loaded")
	// ErrDamaged means that the store's file is not as it was written.
	ErrDamaged = errors.New("the store is damaged")
	// ErrNotEmpty is Replace's refusal to drop data that it was not told to.
	ErrNotEmpty = errors.New("the store is not empty")
)

// Store is a database. Any goroutine may use it. Reads see every commit that has returned, and never wait for one
// that has not. Slices that are passed in or returned are never changed afterwards, by either side.
type Store interface {
	// Commit applies a change whole or not at all, and returns once it would survive a loss of power. After any
	// error but those above it is safe to try again: see WorldChange.Serial. If ctx ends first, the change may yet be
	// applied, but never after one that is committed later.
	Commit(ctx context.Context, change Change) error

	// World returns a world and the rows whose home is 0, as of one moment. If there is none, its Serial is 0.
	World(ctx context.Context, name tick.WorldID) (WorldRecord, []Row, error)
	// Worlds lists the names of the worlds of a kind.
	Worlds(ctx context.Context, kind string) ([]tick.WorldID, error)
	// Kinds lists the kinds that have a world, at a cost that does not follow the number of rows.
	Kinds(ctx context.Context) ([]string, error)
	// Rows returns the rows of some homes of a world, in order of home and block, in one query.
	Rows(ctx context.Context, name tick.WorldID, homes []int64) ([]Row, error)
	// Character returns a player's character, in one query. If there is none, its Version is 0.
	Character(ctx context.Context, player string) (Character, error)
	// Held returns the characters whose Holder a world is, in order of player. The zero name holds none.
	Held(ctx context.Context, name tick.WorldID) ([]Character, error)
	// Holders lists the worlds that hold a character, in order of kind and key.
	Holders(ctx context.Context) ([]tick.WorldID, error)
	// Posts returns up to limit of the posts to an address whose Seq is above after, in order of Seq.
	Posts(ctx context.Context, to tick.Address, after int64, limit int) ([]Post, error)
	// CountPosts counts the posts to an address.
	CountPosts(ctx context.Context, to tick.Address) (int, error)
	// Redirect deletes the post with an id and stores another in its place, in one transaction and as durably as Commit.
	// If there is no such post it does nothing, so two tries never make two posts.
	Redirect(ctx context.Context, id string, with Post) error
	// Addressees lists the worlds that have posts waiting.
	Addressees(ctx context.Context) ([]tick.WorldID, error)

	// Linked returns the player whom an account is linked to, or "".
	Linked(ctx context.Context, account string) (player string, err error)
	// LinkedTo returns the account that is linked to a player, or "".
	LinkedTo(ctx context.Context, player string) (account string, err error)
	// HeldLinks returns the links of the characters that Held returns, in order of account.
	HeldLinks(ctx context.Context, name tick.WorldID) ([]AccountLink, error)
	// Link ties an account to a player, as durably as Commit. It returns ErrConflict if either is linked to another.
	// Making the same link again does nothing.
	Link(ctx context.Context, account, player string) error

	// Banned returns a player's ban. If there is none, its Player is "".
	Banned(ctx context.Context, player string) (Ban, error)
	// Bans returns up to limit bans, the latest Since first, and then in order of player.
	Bans(ctx context.Context, limit int) ([]Ban, error)
	// Ban stores a ban in place of any that its player has, as durably as Commit.
	Ban(ctx context.Context, ban Ban) error
	// Unban deletes a player's ban, if there is one.
	Unban(ctx context.Context, player string) error

	// Reserve takes count numbers from a sequence, as durably as Commit, and returns the first. That is the lowest number
	// which is at least from and above all that were taken before. Sequences start at 0, and Replace leaves them as they are.
	Reserve(ctx context.Context, sequence, from, count int64) (first int64, err error)

	// Shapes returns every shape, in order of number.
	Shapes(ctx context.Context) ([]Shape, error)
	// AddShapes gives a number to each text that has none, and writes nothing if all have. Numbers start at 1 and are
	// never used twice.
	AddShapes(ctx context.Context, texts []string) error
	// DropShapes forgets shapes that nothing uses.
	DropShapes(ctx context.Context, numbers []int64) error
	// Key returns the signing key. If there is none, fresh becomes it.
	Key(ctx context.Context, fresh []byte) ([]byte, error)
	// SetKey replaces the signing key, as durably as Commit.
	SetKey(ctx context.Context, key []byte) error

	// Scan visits everything as of one moment, in the order of Visitor's fields, each world followed by its rows in order
	// of home and block. Its memory does not follow the store's size. It stops at the first error, and returns it.
	Scan(ctx context.Context, visit Visitor) error
	// Replace empties the store and has fill put in its new contents, all in one transaction: if fill fails, nothing
	// changes. The key stays unless fill gives one. Unless overwrite is set, it returns ErrNotEmpty if there is a world,
	// a character, a link, a ban or a post.
	Replace(ctx context.Context, overwrite bool, fill func(put Visitor) error) error

	// Close waits for the commit in progress. Later calls of any method fail.
	Close() error
}

// Visitor takes a store's contents. Scan passes over what has no function.
type Visitor struct {
	// Total is told how many worlds, rows, characters, links, bans and posts there are in all. Replace gives none.
	Total     func(count int64)
	Key       func(key []byte) error
	Shape     func(Shape) error
	World     func(WorldRecord) error
	Row       func(tick.WorldID, Row) error
	Character func(Character) error
	Link      func(AccountLink) error // in order of account
	Ban       func(Ban) error         // in order of player
	Post      func(Post) error        // in order of Seq; Replace ignores Seq, and keeps the order
}

// WorldRecord is a world without its rows.
type WorldRecord struct {
	Name   tick.WorldID
	Serial int64 // counts its saves
	Header []byte
}

// Row is some of a world's entities.
type Row struct {
	Home, Block int64
	Data        []byte
}

// Character is a player's tree.
type Character struct {
	Player  string
	Version int64        // counts its writes
	Holder  tick.WorldID // the world that held it when it was written, or zero
	Data    []byte
}

// AccountLink makes an account play as a player who was there before it. Each is in one link at most, and neither is empty.
type AccountLink struct{ Account, Player string }

// Post is an event that waits to be handled.
type Post struct {
	Seq  int64 // given by the store, ascending and never used twice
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
	World *WorldChange // may be nil
	// Characters are written if the stored Version is one less, or there is none and Version is 1.
	Characters []Character
	Erase      []string // players whose character goes, with their link and the posts to them
	Posts      []Post   // one whose ID is already stored is passed over
	Taken      []string // ids of posts to delete, if they are there
}

// WorldChange is the part of a change that is one world's.
type WorldChange struct {
	// World's Serial must be one more than the stored one. If it equals the stored one and so does Header, or if Delete
	// is set, Serial is above 1 and the world is gone, this is a retry of a change that went through, and the commit
	// succeeds without doing anything.
	WorldRecord
	Rows   []Row // nil Data deletes a row
	Delete bool  // the world goes, with all its rows
}
