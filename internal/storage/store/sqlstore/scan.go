package sqlstore

import "github.com/orrery/orrery/internal/storage/store"

const selectTotal = `SELECT (SELECT count(*) FROM worlds) + (SELECT count(*) FROM blocks)
	+ (SELECT count(*) FROM characters) + (SELECT count(*) FROM links)
	+ (SELECT count(*) FROM bans) + (SELECT count(*) FROM posts)`

// Worlds are read a page at a time, because a connection cannot ask for one world's rows while it
// is still receiving the list of worlds.
const (
	worldPageOrder  = `ORDER BY kind, key LIMIT 256`
	selectFirstPage = selectWorlds + worldPageOrder
	selectNextPage  = selectWorlds + `WHERE (kind, key) > ($1, $2) ` + worldPageOrder
)

// ScanOn does the work of store.Store's Scan, on a connection whose open transaction sees one moment.
// It calls checkOpen before each visit, and stops if that returns an error.
func (s Shared) ScanOn(c Conn, visit store.Visitor, checkOpen func() error) error {
	return (&scanner{conn: c, checkOpen: checkOpen}).scan(visit, s.selectCharacters())
}

func (s *scanner) scan(visit store.Visitor, selectCharacters string) error {
	if visit.Total != nil {
		scanQuery(s, Scalar[int64], func(count int64) error {
			visit.Total(count)
			return nil
		}, selectTotal)
	}
	scanQuery(s, Scalar[[]byte], visit.Key, selectKey)
	scanQuery(s, shapeColumns, visit.Shape, selectShapes)
	if s.err == nil && (visit.World != nil || visit.Row != nil) {
		s.scanWorlds(visit)
	}
	scanQuery(s, characterColumns, visit.Character, selectCharacters+`ORDER BY player`)
	scanQuery(s, linkColumns, visit.Link, selectLinks+`ORDER BY account`)
	scanQuery(s, banColumns, visit.Ban, selectBans+`ORDER BY player`)
	scanQuery(s, postColumns, visit.Post, selectPosts+`ORDER BY seq`)
	return s.err
}

// scanner keeps the first error of a scan. The steps after that error do nothing.
type scanner struct {
	conn      Conn
	checkOpen func() error
	err       error
}

func (s *scanner) scanWorlds(visit store.Visitor) {
	var page []WorldRow
	page, s.err = All(s.conn, worldColumns, selectFirstPage)
	for len(page) > 0 {
		for _, world := range page {
			s.scanWorld(world, visit)
			if s.err != nil {
				return
			}
		}
		last := page[len(page)-1].Name
		page, s.err = All(s.conn, worldColumns, selectNextPage, last.Kind, last.Key)
	}
}

func (s *scanner) scanWorld(world WorldRow, visit store.Visitor) {
	s.err = s.checkOpen()
	if s.err == nil && visit.World != nil {
		s.err = visit.World(world.WorldRecord)
	}
	if visit.Row != nil {
		visitRow := func(row store.Row) error { return visit.Row(world.Name, row) }
		scanQuery(s, RowColumns, visitRow, SelectRows+`WHERE world = $1 ORDER BY home, block`, world.ID)
	}
}

// scanQuery visits the rows of a query. If visit is nil, it does not run the query.
func scanQuery[T any](s *scanner, columns Columns[T], visit func(T) error, query string, args ...any) {
	if s.err != nil || visit == nil {
		return
	}
	s.err = Each(s.conn, columns, func(value T) error {
		if err := s.checkOpen(); err != nil {
			return err
		}
		return visit(value)
	}, query, args...)
}
