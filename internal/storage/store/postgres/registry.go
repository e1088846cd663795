package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/sqlstore"
)

var _ store.Registry = (*Store)(nil)

// The column misfits holds Status.SchemaMismatches.
const selectNodes = `SELECT id, url, beat, draining, worlds, players, misfits FROM nodes ORDER BY id`

func nodeColumns(n *store.Node) []any {
	return []any{&n.ID, &n.URL, &n.Beat, &n.Draining, &n.Worlds, &n.Players, &n.SchemaMismatches}
}

func mailColumns(m *store.Mail) []any {
	return []any{&m.ID, &m.From, &m.Name.Kind, &m.Name.Key, &m.Letter}
}

func newsColumns(n *store.News) []any {
	return []any{&n.To.Player, &n.To.World.Kind, &n.To.World.Key, &n.Seq}
}

// sendControl runs a batch as one transaction on a control connection. Those are apart from the
// connections of saves and loads, so neither kind of work waits for the other.
func (s *Store) sendControl(ctx context.Context, batch *pgx.Batch) error {
	return s.sendControlUnless(ctx, batch, func() error { return nil })
}

// sendControlUnless asks refuse once it has a connection, since making one may have found a loss.
func (s *Store) sendControlUnless(ctx context.Context, batch *pgx.Batch, refuse func() error) error {
	if err := s.checkOpen(ctx); err != nil {
		return err
	}
	err := s.controls.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		if err := refuse(); err != nil {
			return err
		}
		return conn.SendBatch(ctx, batch).Close()
	})
	if isRefusedWith(err, codeEvicted) {
		return store.ErrEvicted
	}
	if err != nil && serverRefusal(err) == nil {
		s.controls.Reset() // The pool's other connections are likely to be dead as well.
	}
	return s.explain(err)
}

// sendClaims is sendControl for a batch that changes which node has what.
func (s *Store) sendClaims(ctx context.Context, h *history, batch *pgx.Batch) error {
	return s.claims.send(h, batch, func() error { return s.sendControlUnless(ctx, batch, h.err) })
}

// Register implements store.Registry.
func (s *Store) Register(ctx context.Context, url string) (id store.NodeID, err error) {
	s.AcceptLoss()
	var batch pgx.Batch
	batch.Queue(`INSERT INTO urls VALUES ($1) ON CONFLICT DO NOTHING`, url)
	batch.Queue(`WITH n AS (INSERT INTO nodes (url, tag) VALUES ($1, $2) RETURNING id)
		INSERT INTO batches SELECT id FROM n RETURNING node`,
		url, s.tag).QueryRow(into(&id))
	if err := s.sendClaims(ctx, s.history.Load(), &batch); err != nil {
		return 0, err
	}
	// A write from before this registration may be stuck on a dead connection. It would hold up the
	// new writes for writeTimeout.
	s.writer.interrupt()
	s.node.Store(int64(id))
	return id, nil
}

// Renew implements store.Registry.
func (s *Store) Renew(ctx context.Context, id store.NodeID, status store.Status) (nodes []store.Node, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT fence($1, NULL, NULL)`, id)
	batch.Queue(`UPDATE nodes
		SET beat = beat + 1, draining = $2, worlds = $3, players = $4, misfits = $5 WHERE id = $1`,
		id, status.Draining, status.Worlds, status.Players, status.SchemaMismatches)
	batch.Queue(selectNodes).Query(intoAll(&nodes, nodeColumns))
	h := s.history.Load()
	h.queueCheck(&batch)
	if err := cmp.Or(s.sendControl(ctx, &batch), h.err()); err != nil {
		return nil, err
	}
	s.noteRenewal()
	return nodes, nil
}

// outageTime is the gap between two renewals that is taken for an outage.
const outageTime = 4 * time.Second

// noteRenewal drops the connections from before an outage. They may lead nowhere, and a write that is
// stuck on one would hold up all others for writeTimeout.
func (s *Store) noteRenewal() {
	now := time.Now()
	if last := s.renewed.Swap(&now); last != nil && now.Sub(*last) > outageTime {
		s.writer.interrupt()
		s.readers.Reset()
	}
}

// Nodes implements store.Registry.
func (s *Store) Nodes(ctx context.Context) ([]store.Node, error) {
	return sqlstore.ReadAll(ctx, database{s}, nodeColumns, selectNodes)
}

// Evict implements store.Registry. A node that evicts itself does so whatever its Beat is, since a
// heartbeat whose answer was lost may have raised that.
func (s *Store) Evict(ctx context.Context, node store.Node) error {
	if int64(node.ID) == s.node.Load() {
		node.Beat = math.MaxInt64
	}
	var batch pgx.Batch
	batch.Queue(`SELECT expel($1, $2)`, node.ID, node.Beat)
	return s.sendControl(ctx, &batch)
}

// Date implements store.Registry.
func (s *Store) Date(ctx context.Context) (date time.Time, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT clock_timestamp()`).QueryRow(into(&date))
	err = s.sendControl(ctx, &batch)
	return date, err
}

// Secret implements store.Registry.
func (s *Store) Secret(ctx context.Context) (secret []byte, err error) {
	var batch pgx.Batch
	batch.Queue(`INSERT INTO cluster VALUES (1, $1) ON CONFLICT DO NOTHING`, rand.Text())
	batch.Queue(`SELECT secret || ' ' || database_identity() FROM cluster`).QueryRow(into(&secret))
	err = s.sendControl(ctx, &batch)
	return secret, err
}

// URLs implements store.Registry.
func (s *Store) URLs(ctx context.Context) ([]string, error) {
	return sqlstore.ReadAll(ctx, database{s}, sqlstore.Scalar[string], `SELECT url FROM urls`)
}

// Exchange implements store.Registry. An empty batch only reads.
func (s *Store) Exchange(
	ctx context.Context, id store.NodeID, b store.Batch,
) (_ []store.Outcome, mail []store.Mail, err error) {
	var batch pgx.Batch
	var results []store.NodeID
	if len(b.Ops) > 0 {
		batch.Queue(`SELECT exchange($1, $2, $3, $4, $5, $6, $7, $8)`, id, b.Number,
			column(b.Ops, func(o store.ClaimOp) int16 { return int16(o.Verb) }),
			byteaColumn(b.Ops, func(o store.ClaimOp) string { return o.Name.Kind }),
			byteaColumn(b.Ops, func(o store.ClaimOp) string { return o.Name.Key }),
			column(b.Ops, func(o store.ClaimOp) int64 { return int64(o.To) }),
			column(b.Ops, func(o store.ClaimOp) bool { return o.Eager }),
			column(b.Ops, func(o store.ClaimOp) []byte { return o.Letter }),
		).QueryRow(into(&results))
	}
	if len(b.Read) > 0 {
		batch.Queue(`DELETE FROM mail WHERE node = $1 AND id = ANY ($2)`, id, b.Read)
	}
	batch.Queue(`SELECT id, sender, kind, key, letter FROM mail WHERE node = $1 ORDER BY id`, id).
		Query(intoAll(&mail, mailColumns))
	h := s.history.Load()
	h.queueCounts(&batch)
	if len(b.Ops) > 0 || len(b.Read) > 0 { // A letter whose deletion was lost would be received twice.
		err = s.sendClaims(ctx, h, &batch)
	} else {
		err = s.sendControl(ctx, &batch)
	}
	if err := cmp.Or(err, h.err()); err != nil {
		return nil, nil, err
	}
	return column(results, decodeOutcome), mail, nil
}

// decodeOutcome reads one result of the stored function exchange, which negates the node's id to
// say that a claim was made.
func decodeOutcome(result store.NodeID) store.Outcome {
	return store.Outcome{Node: max(result, -result), Made: result < 0}
}

// Orphans implements store.Registry.
func (s *Store) Orphans(ctx context.Context, limit int) ([]store.ClaimKey, error) {
	const query = `SELECT kind, key FROM claims WHERE node IS NULL LIMIT $1`
	return sqlstore.ReadAll(ctx, database{s}, sqlstore.WorldIDColumns, query, limit)
}

// Claimed implements store.Registry.
func (s *Store) Claimed(ctx context.Context) ([]store.ClaimKey, error) {
	const query = `SELECT kind, key FROM claims WHERE node IS NOT NULL AND kind <> ''`
	return sqlstore.ReadAll(ctx, database{s}, sqlstore.WorldIDColumns, query)
}

// NewPosts implements store.Registry. The mark is the id of the oldest transaction that was still
// running, so every post that commits later was written by that transaction or a newer one.
func (s *Store) NewPosts(ctx context.Context, id store.NodeID, mark uint64) ([]store.News, uint64, error) {
	const selectMark = `SELECT pg_snapshot_xmin(pg_current_snapshot())`
	const selectNews = `SELECT * FROM (
			SELECT to_player, to_kind, to_key, min(seq) FROM posts WHERE written_in >= $2 GROUP BY 1, 2, 3
		) AS p WHERE coalesce(
			(SELECT node = $1 FROM claims WHERE key = to_player || to_key AND kind = to_kind),
			to_player = '')`
	next, err := sqlstore.ReadOne(ctx, database{s}, sqlstore.Scalar[uint64], selectMark)
	if err != nil || mark == 0 {
		return nil, max(mark, next), err
	}
	news, err := sqlstore.ReadAll(ctx, database{s}, newsColumns, selectNews, id, mark)
	if err != nil {
		return nil, mark, err
	}
	return news, next, nil
}

// Contents implements store.Registry.
func (s *Store) Contents(ctx context.Context, name tick.WorldID, visit func(data []byte) error) error {
	const query = `SELECT data FROM blocks
		WHERE world = (SELECT id FROM worlds WHERE kind = $1 AND key = $2)
		UNION ALL SELECT ` + characterData + ` FROM characters
		WHERE holder_kind <> '' AND holder_kind = $1 AND holder_key = $2`
	conn := queryConn{ctx, s.readers}
	return sqlstore.Each(conn, sqlstore.Scalar[[]byte], visit, query, name.Kind, name.Key)
}
