package export

import (
	"github.com/orrery/orrery/internal/storage/store"
)

func (p *printer) ban(ban store.Ban) {
	p.text(`{"banned":`, ban.Player)
	p.text(`,"reason":`, ban.Reason)
	p.number(`,"since":`, ban.Since)
	p.number(`,"until":`, ban.Until)
	p.endLine()
}

func (im *importer) parseBan(o object, line int) {
	o.allow("banned", "reason", "since", "until")
	ban := store.Ban{
		Player: o.text("banned"),
		Reason: o.text("reason"),
		Since:  o.signed("since", 64),
		Until:  o.signed("until", 64),
	}
	o.fail(ban.Check())
	o.fail(im.staged.addUniqueName(bannedPlayer, ban.Player, line))
	o.fail(im.staged.bans.add(ban.Player, &ban))
	im.bans++
}
