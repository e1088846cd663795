package cli

import (
	"os"

	"github.com/orrery/orrery/internal/assets/codegen"
)

type genCommand struct {
	Out string `help:"File to write, such as web/game.gen.ts. The default is standard output." placeholder:"FILE" env:"-"`
}

func (c *genCommand) Run(p *Program) error {
	module := codegen.Generate(p.rules.Name, &p.rules.Manifest)
	if c.Out != "" {
		return os.WriteFile(c.Out, module, 0o644)
	}
	_, err := p.Stdout.Write(module)
	return err
}
