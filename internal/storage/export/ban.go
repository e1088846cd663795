package export

import (
	"fmt"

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
	if first := im.banLines[ban.Player]; first != 0 {
		o.fail(fmt.Errorf("the player %q is already banned, on line %d", ban.Player, first))
	}
	im.bans = append(im.bans, ban)
	im.banLines[ban.Player] = line
}
