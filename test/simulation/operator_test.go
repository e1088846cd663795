package simulation_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// call makes an admin call, counts it if it succeeds, and then decodes its answer.
func (s *server) call(name, body string, answer any) (succeeded bool) {
	request := httptest.NewRequest(http.MethodPost, "/orrery/admin/api/"+name, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response := httptest.NewRecorder()
	s.node.ServeHTTP(response, request)
	if answer == nil { // The others only look, and may have stacks in their answers.
		s.note("%s answers %s %s: %s", s.address, name, body, strings.TrimSpace(response.Body.String()))
	}
	if response.Code != http.StatusOK {
		return false
	}
	s.count("finished " + name)
	if answer != nil {
		if err := json.Unmarshal(response.Body.Bytes(), answer); err != nil {
			s.fail("rest", "the answer to %s cannot be decoded: %v", name, err)
		}
	}
	return true
}

// order makes a call without waiting for it.
func (s *server) order(name, body string) {
	s.machine.Go(func() { s.call(name, body, nil) })
}

// attend is the operator, who in some seeds does not wait for the calm. It is one to a server, so they get in each
// other's way.
func (s *server) attend() {
	for s.serving() {
		if s.calm || s.eagerOperator {
			began := time.Now()
			s.backlog = s.repair()
			s.attended = began
		}
		time.Sleep(200*time.Millisecond + upTo(2*time.Second))
	}
}

// repair reopens what is stopped, and retries what is quarantined or parked. It returns one thing that it found, or "".
func (s *server) repair() (found string) {
	var failures struct{ Stopped []string }
	if !s.call("failures", "{}", &failures) {
		return "its failures cannot be listed"
	}
	for _, world := range failures.Stopped {
		found = world + " is stopped"
		s.call("reopen", fmt.Sprintf(`{"world":%q}`, world), nil)
	}
	var held struct {
		Items struct {
			Rows    []struct{ World, Item, Sort string }
			Matched int
		}
		Posts struct{ Rows []struct{ Post string } }
	}
	if !s.call("quarantine", "{}", &held) {
		return "its quarantine cannot be listed"
	}
	if held.Items.Matched > 0 {
		found = fmt.Sprintf("%d items are quarantined: %v", held.Items.Matched, held.Items.Rows)
	}
	for _, item := range held.Items.Rows {
		s.runs.excuseBlocks(worldID(item.World))
		one := fmt.Sprintf(`{"world":%q,"item":%q}`, item.World, item.Item)
		s.retry(item.Sort, one, fmt.Sprintf(`{"world":%q,"all":true}`, item.World))
	}
	for _, post := range held.Posts.Rows {
		found = post.Post + " is parked"
		s.retry("parked post", fmt.Sprintf(`{"post":%q}`, post.Post), `{"all":true}`)
	}
	return found
}

// retry mostly asks for one thing, and now and then for all of its like.
func (s *server) retry(sort, one, all string) {
	if rand.N(4) == 0 {
		s.call("retry", all, nil)
		return
	}
	if !s.call("retry", one, nil) {
		return
	}
	s.count("retried " + sort)
	if !s.calm {
		s.count("retry in a storm")
	}
}

// unrepaired complains until a round that began after a moment has found nothing, on each server.
func (s *story) unrepaired(since time.Time) func() string {
	return func() string {
		for _, site := range s.sites {
			switch server := site.server; {
			case server.backlog != "":
				return "on " + site.address + ", " + server.backlog
			case server.attended.Before(since):
				return site.address + " does not answer its operator"
			}
		}
		return ""
	}
}
