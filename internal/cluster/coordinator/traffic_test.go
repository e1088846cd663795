package coordinator_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/cluster/migration"
	"github.com/orrery/orrery/internal/cluster/rpc"
)

func TestTrafficOfVersionOneIsReadAndWrittenWithNothingLost(t *testing.T) {
	var traffic struct{ Letter, Call, Answer json.RawMessage }
	var l migration.Letter
	text, err := os.ReadFile("testdata/traffic.json")
	err = errors.Join(err, json.Unmarshal(text, &traffic), json.Unmarshal(traffic.Letter, &l), l.HandOff.Check())
	c, callErr := rpc.DecodeCall(traffic.Call)
	a, answerErr := rpc.DecodeAnswer(traffic.Answer)
	err = errors.Join(err, callErr, answerErr)
	if err != nil {
		t.Fatal(err)
	}
	l.Version, l.Date, c.Version, a.Version = 0, 0, 0, 0
	again, err := json.Marshal(map[string]json.RawMessage{"letter": l.Encode(time.UnixMilli(1700000000000)), "call": c.Encode(), "answer": a.Encode()})
	if err != nil {
		t.Fatal(err)
	}
	var want, got any
	if err := errors.Join(json.Unmarshal(text, &want), json.Unmarshal(again, &got)); err != nil || !cmp.Equal(want, got) {
		t.Fatal(err, cmp.Diff(want, got))
	}
}

func TestCallOrAnswerOfAnotherVersionIsRefused(t *testing.T) {
	text := []byte(`{"version": 2, "verb": "kick", "count": "of another type"}`)
	_, callErr := rpc.DecodeCall(text)
	_, answerErr := rpc.DecodeAnswer(text)
	for _, err := range []error{callErr, answerErr} {
		if err == nil || !strings.Contains(err.Error(), "of version 1, and the other's of 2") {
			t.Error(err)
		}
	}
}
