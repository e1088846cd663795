package compat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/storage/recording"
	"github.com/orrery/orrery/test/compat/testdata/harbour/rules"
)

// An inbox's parts are written by position, so a reader that had two fields the other way round would not always fail.
func TestEachPartOfAnInboxIsReadAsItWasMeant(t *testing.T) {
	const fast = `Match:{queue:race,mode:fast,party:\d}`
	eachSet(t, func(t *testing.T, set string) {
		for file, patterns := range map[string][]string{
			"voyages.orrec": {
				`^Joins {Seat:\d+,Player:account:hal,Account:,Params:{kind:port/1}`,
				`^Connections {Seat:\d+,Connected:true,Session:\d{8,},FirstEpoch:\d,LoginHash:\d{8,}`,
				fmt.Sprintf(`^Acts {Seat:\d+,Kind:%d,Type:\d+,Number:0,.*Value:{X:1,Y:0}`, tick.Input),
				fmt.Sprintf(`^Acts {Seat:\d+,Kind:%d,Type:\d+,Number:\d,Session:\d{8,},Value:{Verb:%d,Text:fast}`, tick.Command, rules.Race),
				fmt.Sprintf(`^Acts {Seat:\d+,Kind:%d,.*Value:null`, tick.Release),
				`^Posts {ID:\w+,Seat:[1-9]\d*,Event:{Name:rope}`,
				`^Requests {ID:[1-9]\d*,To:{},Timeout:0,Event:{Day:3}`,
				`^Replies {ID:[1-9]\d*,Event:{Text:fair},Error:,TimedOut:false`,
				`^TransferFailures {Seats:\[\d+],Reason:.*no such world`,
				fmt.Sprintf(`^Leaves {Seat:\d+,Cause:%d,Text:,To:{kind:regatta,key:match:\w+},`+fast, tick.Travelled),
			},
			"match.orrec":     {`^Joins {Seat:\d+,Player:account:fay,.*Spectator:false,Party:[1-9]\d*,HeldHere:false,SkipAdmit:false,Home:{kind:port,key:1},` + fast},
			"isles.orrec":     {`^Sectors {Sector:{X:-198,Y:271},Generated:false`},
			"recording.orrec": {`^Orders {.*Entity:1,Component:almanac,Fields:.*1816`},
		} {
			parts := inboxParts(t, read(t, set, file))
			for _, pattern := range patterns {
				if !regexp.MustCompile("(?m)" + pattern).MatchString(parts) {
					sort, _, _ := strings.Cut(pattern, " ")
					t.Errorf("%s has no %s, but:\n%s", file, pattern, strings.Join(regexp.MustCompile("(?m)"+sort+".*").FindAllString(parts, 10), "\n"))
				}
			}
		}
	})
}

// inboxParts plays a recording to its end, and gives a line for each item in its inboxes' lists: JSON without the quotes.
func inboxParts(t *testing.T, file string) string {
	compiled, err := game.Compile(rules.Game)
	must(t, err)
	var parts strings.Builder
	r, err := recording.NewReplay(compiled, strings.NewReader(file), func(string) {})
	for ; err == nil || errors.Is(err, recording.ErrDiffers); err = r.Step() {
		for field, list := range reflect.ValueOf(r.Inbox).Fields() {
			for i := 0; list.Kind() == reflect.Slice && i < list.Len(); i++ {
				text, err := json.Marshal(list.Index(i).Interface())
				must(t, err)
				fmt.Fprintln(&parts, field.Name, strings.ReplaceAll(string(text), `"`, ""))
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return parts.String()
}
