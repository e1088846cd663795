package export

import (
	"fmt"

	"github.com/orrery/orrery/internal/storage/store"
)

// linkDrafts holds the account links that have been read, and the line on which each account and
// each player was linked.
type linkDrafts struct {
	all                       []store.AccountLink
	accountLines, playerLines map[string]int
}

func (im *importer) parseLink(o object, line int) {
	o.allow("account", "player")
	link := store.AccountLink{Account: o.text("account"), Player: o.text("player")}
	links := &im.links
	o.fail(link.Check())
	if first := links.accountLines[link.Account]; first != 0 {
		o.fail(fmt.Errorf("the account %q is already linked, on line %d", link.Account, first))
	}
	if first := links.playerLines[link.Player]; first != 0 {
		o.fail(fmt.Errorf("the player %q is already linked, on line %d", link.Player, first))
	}
	links.accountLines[link.Account] = line
	links.playerLines[link.Player] = line
	links.all = append(links.all, link)
}
