package rules

import (
	"testing"
	"testing/fstest"
)

func TestMisspeltClassInAMapStopsTheStart(t *testing.T) {
	const hub = `<map orientation="orthogonal" width="2" height="2" tilewidth="16" tileheight="16">
		<objectgroup name="things"><object id="7" type="chset" x="8" y="8"/></objectgroup></map>`
	_, err := LoadMaps(fstest.MapFS{"web/maps/hub.tmx": {Data: []byte(hub)}})
	refused(t, err, `web/maps/hub.tmx: object 7: the game has nothing of class "chset"`)
}
