package node_test

import (
	"testing"

	"github.com/orrery/orrery/internal/bus/natstest"
)

func TestCalls(t *testing.T) {
	tell(t, map[string]func(*fleet){
		"AnErrorOfNATSThatEndsNoConnectionIsNoOutage": func(f *fleet) {
			f.nats = natstest.Start(f.t, `no_auth_user: game`,
				`authorization { users = [{user: game, password: game, permissions: {subscribe: {deny: "orrery.*.0"}}}] }`).URL
			f.add()
			f.awaitLine("Permissions Violation")
			f.equal("the outages", f.diary.with("NATS cannot be reached"), "[]")
		},
	})
}
