package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

type drainCommand struct {
	URL        string `help:"Address of the node itself, and not of a load balancer." default:"http://127.0.0.1:7777"`
	AdminToken string `help:"That node's admin token." placeholder:"TOKEN"`
}

func (*drainCommand) Help() string {
	return "It returns when the node is empty, which then takes no worlds until it is started again. " +
		"SIGTERM does the same, and then stops the node."
}

func (c *drainCommand) Run(ctx context.Context, p *Program) error {
	node, err := url.Parse(c.URL)
	if err != nil || node.Host == "" {
		return fmt.Errorf("--url takes the address of a node, as in http://127.0.0.1:7777, not %q", c.URL)
	}
	token := cmp.Or(c.AdminToken, p.AdminToken)
	if token == "" {
		return errors.New("give the node's admin token with --admin-token")
	}
	address := node.JoinPath("orrery/admin/api/drain").String()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	progress := startProgress(p.Stderr, "still draining")
	response, err := http.DefaultClient.Do(request)
	progress.stop()
	if err != nil {
		return explainInterrupt(err, "the worlds that have not moved stay where they are")
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	var answer struct{ Moved *int }
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%s has another admin token", node.Redacted())
	case response.StatusCode != http.StatusOK || json.Unmarshal(body, &answer) != nil || answer.Moved == nil:
		return fmt.Errorf("%s was not drained: %s", node.Redacted(), strings.TrimSpace(string(body)))
	}
	_, err = fmt.Fprintf(p.Stdout, "%s is empty. Worlds moved: %d.\n", node.Redacted(), *answer.Moved)
	return err
}
