package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/coordinator/scenario"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenarios, for an editor",
		Long: "Print the JSON Schema of scenarios, with the kinds of this binary. An editor then completes and checks a scenario that starts with\n" +
			"  # yaml-language-server: $schema=psimesh.schema.json",
		Example: "  psimesh schema > psimesh.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text, err := scenario.Schema(a.kinds())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "%s\n", text)
			return err
		},
	}
}
