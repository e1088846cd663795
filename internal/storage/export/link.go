package export

import (
	"github.com/orrery/orrery/internal/storage/store"
)

func (im *importer) parseLink(o object, line int) {
	o.allow("account", "player")
	link := store.AccountLink{Account: o.text("account"), Player: o.text("player")}
	o.fail(link.Check())
	o.fail(im.staged.addUniqueName(linkedAccount, link.Account, line))
	o.fail(im.staged.addUniqueName(linkedPlayer, link.Player, line))
	o.fail(im.staged.links.add(link.Account, &link))
	im.summary.Links++
}
