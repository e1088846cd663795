package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/orrery/orrery/internal/server/auth"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlite"
)

// keyFlags name the store whose signing keys a command changes.
type keyFlags struct {
	DataFlag
	PostgresFlag
}

type rotateKeyCommand struct{ keyFlags }

func (*rotateKeyCommand) Help() string {
	return "Stop the server first. Tokens of earlier keys still work, " +
		"and each guest is given a new one at their next login."
}

func (c *rotateKeyCommand) Run(ctx context.Context, p *Program) error {
	name, earlier, err := c.changeKeys(ctx, auth.KeyRing.Rotated)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(p.Stderr,
		"%s has a new signing key. Earlier keys that work until you run retire-keys: %d.\n", name,
		len(earlier))
	return nil
}

type retireKeysCommand struct{ keyFlags }

func (*retireKeysCommand) Help() string {
	return "Stop the server first. A guest who has not logged in since the last rotate-key " +
		"loses the way to their character."
}

func (c *retireKeysCommand) Run(ctx context.Context, p *Program) error {
	name, _, err := c.changeKeys(ctx, func(ring auth.KeyRing) (auth.KeyRing, error) {
		if len(ring) == 1 {
			return nil, errors.New("there is only the key in use, so nothing was retired; " +
				"run rotate-key first")
		}
		return ring[:1], nil
	})
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(p.Stderr, "%s now takes only the tokens of its newest signing key.\n", name)
	return nil
}

// changeKeys replaces the stored keys, while keeping every server out of the store. It returns the
// store's name and the keys as they were before.
func (f keyFlags) changeKeys(
	ctx context.Context, change func(auth.KeyRing) (auth.KeyRing, error),
) (name string, before auth.KeyRing, err error) {
	if f.Postgres == "" && missing(filepath.Join(f.Data, sqlite.FileName)) {
		return "", nil, fmt.Errorf("%s has no saves; name the server's data folder with --data", f.Data)
	}
	name, err = f.change(ctx, f.Data, func(saves store.Store) error {
		stored, err := saves.Key(ctx, nil)
		if err != nil {
			return err
		}
		if len(stored) == 0 {
			return errors.New("there is no signing key yet; the server makes one at its first start")
		}
		before, err = auth.ParseKeyRing(stored)
		if err != nil {
			return err
		}
		after, err := change(before)
		if err != nil {
			return err
		}
		return saves.SetKey(ctx, after.Bytes())
	})
	return name, before, err
}
