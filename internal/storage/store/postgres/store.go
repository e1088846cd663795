// Package postgres is the store that several machines can share. Its tables are in the schema
// "orrery".
package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

const closeTimeout = 5 * time.Second

// Mode is how a store is used.
type Mode uint8

// The modes.
const (
	Alone    Mode = iota // One server uses the store, and keeps all other writers out.
	Together             // The nodes of a cluster share the store.
	ReadOnly             // The store is only read, whoever else is using it.
)

// Store is a store.Store on PostgreSQL.
type Store struct {
	sqlstore.Shared
	address
	mode    Mode
	readers *pgxpool.Pool
	writer  *writer // The writer is nil if the store is read-only.
	history atomic.Pointer[history]

	// These fields are used only in a cluster.
	controls *pgxpool.Pool             // The registry sends its statements on these connections.
	node     atomic.Int64              // This is the id that Register last returned.
	claims   series                    // These are the registry's transactions that give or take claims.
	renewed  atomic.Pointer[time.Time] // This is when Renew last succeeded.

	closed  atomic.Bool
	closing chan struct{}
}

var _ store.Store = (*Store)(nil)

// Open connects to a database. Unless the mode is ReadOnly, it creates the tables or brings them up
// to date. No error contains the password.
func Open(ctx context.Context, url string, mode Mode) (*Store, error) {
	address, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	if mode != ReadOnly {
		// This is target_session_attrs=read-write. Reads need it too, since a standby lags.
		address.config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	s := &Store{address: address, mode: mode, closing: make(chan struct{})}
	s.history.Store(newHistory(mode))
	s.config.AfterConnect = s.checkHistory
	s.Shared = sqlstore.New(database{s}, characterData)
	s.readers, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), s.config)
	if err != nil {
		return nil, s.explain(err)
	}
	if err := s.open(ctx); err != nil {
		s.readers.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	if err := s.checkSessions(ctx); err != nil {
		return fmt.Errorf("cannot connect: %w", err)
	}
	if s.mode == ReadOnly {
		if err := s.checkFormat(ctx, firstWithPieces); !errors.Is(err, store.ErrOlder) {
			return err
		}
		s.CharacterData = sqlstore.DataWithoutPieces
		return s.checkFormat(ctx, oldestReadable)
	}
	w := newWriter(s)
	if err := w.connect(ctx); err != nil {
		return err
	}
	if err := s.migrate(ctx); err != nil {
		w.disconnect()
		return err
	}
	if err := w.beginHistory(ctx); err != nil {
		w.disconnect()
		return err
	}
	if s.mode == Together {
		config := s.config.Copy()
		config.MaxConns = controlCount
		var err error
		s.controls, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
		if err != nil {
			w.disconnect()
			return err
		}
	}
	s.writer = w
	w.start()
	return nil
}

// Close implements store.Store. It does not wait longer than closeTimeout for a server that has
// gone silent.
func (s *Store) Close() error {
	if s.closed.Swap(true) {
		return store.ErrClosed
	}
	close(s.closing)
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.disconnect()
	}()
	select {
	case <-done:
	case <-time.After(closeTimeout):
	}
	return nil
}

func (s *Store) disconnect() {
	if s.writer != nil {
		s.writer.close()
	}
	if s.controls != nil {
		s.controls.Close()
	}
	s.readers.Close()
}

// checkOpen returns an error if the store is closed or ctx has ended.
func (s *Store) checkOpen(ctx context.Context) error {
	if s.closed.Load() {
		return store.ErrClosed
	}
	return ctx.Err()
}
