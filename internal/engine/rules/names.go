package rules

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/engine/tick"
)

// MaxIDLength is the most bytes in a world's key or a player's id.
const MaxIDLength = 128

// isName reports whether a type, a kind or a queue may have a name.
func isName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && len(name) <= 64 && strings.ContainsRune(letters, rune(name[0])) &&
		strings.Trim(name, letters+"0123456789_") == ""
}

func checkGameName(name string) error {
	switch {
	case name == "":
		return errors.New("the game has no name; set Game.Name")
	case !isName(strings.ReplaceAll(name, "-", "_")):
		return fmt.Errorf("the game's name, %q, must be up to 64 letters, digits, hyphens and underscores, "+
			"and start with a letter", name)
	}
	return nil
}

// CheckKey returns an error unless a world may have the key.
func CheckKey(key string) error {
	if strings.HasPrefix(key, "_") {
		return errors.New("a world's key cannot start with _, which is kept for the engine")
	}
	return checkID("a world's key", trimLongCopyKey(key))
}

// CheckPlayer returns an error unless a player may have the id.
func CheckPlayer(id string) error {
	if strings.HasPrefix(id, "_") {
		return errors.New("a player's id cannot start with _, which is kept for the engine")
	}
	return checkID("a player's id", id)
}

func checkID(what, id string) error {
	if id == "" || len(id) > MaxIDLength || !utf8.ValidString(id) {
		return fmt.Errorf("%s is 1 to %d bytes of UTF-8", what, MaxIDLength)
	}
	return nil
}

// IsSecret reports whether a key belongs to a match or a private world.
func IsSecret(key string) bool {
	return strings.HasPrefix(key, tick.InvitePrefix) || strings.HasPrefix(key, tick.MatchPrefix)
}

// CopyKey returns the key of a world's nth copy, such as "town~2". The suffix does not count
// towards MaxIDLength.
func CopyKey(key string, n int) string { return trimLongCopyKey(key) + "~" + strconv.Itoa(n) }

// trimLongCopyKey removes a copy's suffix from a key that is longer than MaxIDLength.
func trimLongCopyKey(key string) string {
	const maxDigits = 9
	if len(key) <= MaxIDLength {
		return key
	}
	withoutDigits := strings.TrimRight(key, "0123456789")
	digits := len(key) - len(withoutDigits)
	original, isCopy := strings.CutSuffix(withoutDigits, "~")
	if isCopy && digits >= 1 && digits <= maxDigits {
		return original
	}
	return key
}
