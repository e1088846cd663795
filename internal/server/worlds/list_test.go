package worlds

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

func listOf(count int) (*List, []*Run) {
	list, runs := &List{}, make([]*Run, count)
	for i := range runs {
		id := tick.WorldID{Kind: "lobby", Key: fmt.Sprint(i)}
		runs[i] = &Run{ID: id, Kind: &rules.Kind{}, label: "open", state: Running}
		list.update(runs[i])
	}
	return list, runs
}

func TestListIsSortedOnlyAfterAChangeAndAShortOneAtOnce(t *testing.T) {
	list, runs := listOf(maxListed)
	now := time.Unix(1, 0)
	before := list.Best(now)
	list.update(runs[7])
	if &list.Best(now)[0] != &before[0] {
		t.Error("the list was sorted again, though nothing had changed")
	}
	runs[7].players++
	list.update(runs[7])
	if got := list.Best(now)[0].Key; got != "7" {
		t.Errorf("the fullest world is %s", got)
	}
	runs[7].label = ""
	list.update(runs[7])
	if got := len(list.Best(now)); got != maxListed-1 {
		t.Errorf("%d worlds are listed", got)
	}
}

func TestLongestListIsAtMostASecondOld(t *testing.T) {
	list, runs := listOf(50_000)
	now := time.Unix(1, 0)
	list.Best(now)
	runs[7].players++
	list.update(runs[7])
	early, late := list.Best(now.Add(time.Second/2)), list.Best(now.Add(time.Second))
	if early[0].Key != "0" || late[0].Key != "7" {
		t.Errorf("the first world is %s after half a second, and %s after a second", early[0].Key, late[0].Key)
	}
}
