package export

import (
	"fmt"

	"github.com/orrery/orrery/internal/storage/store"
)

// linkDrafts are the links that have been read, and the line that names each of their ends.
type linkDrafts struct {
	all                       []store.AccountLink
	accountLines, playerLines map[string]int
}

func (im *importer) takeLink(o object, line int) {
	o.allow("account", "player")
	link, links := store.AccountLink{Account: o.text("account"), Player: o.text("player")}, &im.links
	o.fail(link.Check())
	if first := links.accountLines[link.Account]; first != 0 {
		o.fail(fmt.Errorf("the account %q is already linked, on line %d", link.Account, first))
	}
	if first := links.playerLines[link.Player]; first != 0 {
		o.fail(fmt.Errorf("the player %q is already linked, on line %d", link.Player, first))
	}
	links.accountLines[link.Account], links.playerLines[link.Player] = line, line
	links.all = append(links.all, link)
}
