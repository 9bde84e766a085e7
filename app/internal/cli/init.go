package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/examples"
	"github.com/psimesh/psimesh/proto/section"
)

func (a *app) initCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "init [EXAMPLE]",
		Short:   "Write a commented scenario to start from",
		Long:    "Write a bundled example, with its comments, to stdout or to --out.\n\n" + listExamples(),
		Example: "  psimesh init > mine.yaml\n  psimesh init tomography-dense --out dense.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := argumentOr(args, examples.Default)
			text, ok := examples.Text(name)
			if !ok {
				return section.Unknown("example", name, examples.Names())
			}
			return a.writeOut(out, text, 0o666)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write to `FILE`, which must not exist")
	return cmd
}

func listExamples() string {
	var list strings.Builder
	list.WriteString("Bundled examples:")
	for _, name := range examples.Names() {
		fmt.Fprintf(&list, "\n  %-24s%s", name, examples.Title(name))
	}
	return list.String()
}
