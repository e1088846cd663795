package compat_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

const smallMap = `<map orientation="%s" width="1" height="1" tilewidth="16" tileheight="16">
<tileset firstgid="1" name="sand" tilewidth="16" tileheight="16" tilecount="1" columns="1"><image source="sand.png" width="16" height="16"/></tileset>
<layer name="ground" width="1" height="1"><data encoding="csv">1</data></layer>
<objectgroup name="things"><object id="1" x="1" y="2" width="3" height="4"/></objectgroup></map>`

// jsonAPI describes the keys of the JSON that commands print, and that the public routes give.
func jsonAPI(t *testing.T) (lines []string) {
	list := func(name, text string) {
		var value any
		must(t, json.Unmarshal([]byte(text), &value))
		lines = append(lines, keysOf(name+" gives ", value)...)
	}
	for _, orientation := range []string{"orthogonal", "hexagonal"} {
		file := filepath.Join(t.TempDir(), "small.tmx")
		write(t, file, fmt.Sprintf(smallMap, orientation))
		list("orrery map --json", run(t, program(t, "orrery"), "map", file, "--json"))
	}
	s := serve(t, orrery.Options{Data: t.TempDir()})
	list("GAME load --json", run(t, program(t, "harbour"), "load", "--url", s.url, "--players", "1", "--for", "10ms", "--json"))

	host := s.join("port", "")
	host.sail(rules.Host, "", "regatta/invite:")
	host.order(rules.Advertise, "all aboard")
	host.order(rules.Wait, "")
	list("/orrery/worlds", s.ask(http.MethodGet, "/orrery/worlds", "").Body.String())

	socket, err := new(net.ListenConfig).ListenPacket(s.ctx, "udp", "127.0.0.1:0")
	must(t, err)
	must(t, s.ServeWebTransport(socket, nil))
	list("/orrery/webtransport", s.ask(http.MethodGet, "/orrery/webtransport", "").Body.String())
	return lines
}

// keysOf gives the path to each plain value, and its type.
func keysOf(path string, value any) (lines []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			lines = append(lines, keysOf(path+"."+key, inner)...)
		}
		if len(value) == 0 {
			lines = append(lines, path+" as an object")
		}
	case []any:
		for _, inner := range value {
			lines = append(lines, keysOf(path+"[]", inner)...)
		}
	case float64:
		lines = append(lines, path+" as a number")
	default:
		lines = append(lines, fmt.Sprintf("%s as a %T", path, value))
	}
	return lines
}

func TestBrowserFindsTheGuestThatItStored(t *testing.T) {
	const script = `import { TokenStore } from "./session/token";
const stored = { 'orrery:["harbour","https://example.com/play/","second"]': "TOKEN guest:ANN" };
globalThis.window = { localStorage: { getItem: (key) => stored[key] } };
console.log(JSON.stringify(new TokenStore("harbour", new URL("https://example.com/play/"), "second").tokens[0]));`
	built := api.Build(api.BuildOptions{Stdin: &api.StdinOptions{Contents: script, ResolveDir: root + "/sdk/js/src"}, Bundle: true})
	if len(built.Errors) > 0 {
		t.Fatal(built.Errors)
	}
	same(t, "the guest", run(t, need(t, "node"), "-e", string(built.OutputFiles[0].Contents)), `"TOKEN"`+"\n")
}
