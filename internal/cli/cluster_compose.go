package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/deploy/compose"
	"github.com/psimesh/psimesh/examples"
)

type composeFlags struct {
	compose.Stack
	hosts, out string
}

func (a *app) composeCommand() *cobra.Command {
	var f composeFlags
	cmd := &cobra.Command{
		Use:   "compose [SCENARIO]",
		Short: "Write a docker compose file",
		Long:  "Write a docker compose file, to stdout or to --out. The variable PSIMESH_SCENARIO can later choose another scenario.",
		Example: `  psimesh compose mine.yaml --hosts 8 --out eight.yml
  psimesh compose mine.yaml --hosts each --brokers 3 --out big.yml
  docker compose -f big.yml up`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.writeCompose(cmd.Context(), args, &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.hosts, "hosts", "3", "spread the agents over `N` containers, or give one to each")
	flags.IntVar(&f.Brokers, "brokers", 1, "make the broker a cluster of `N` nodes")
	flags.StringVar(&f.Image, "image", "", "use the image `NAME`, and build none")
	flags.StringVar(&f.Build, "build", ".", "build the image from psimesh's source in `DIR`")
	flags.StringVar(&f.out, "out", "", "write to `FILE`, which must not exist")
	cmd.MarkFlagsMutuallyExclusive("image", "build")
	return cmd
}

func (a *app) writeCompose(ctx context.Context, args []string, f *composeFlags) error {
	count, err := parseHosts("--hosts", f.hosts)
	if err != nil {
		return err
	}
	if f.Brokers < 1 || f.Brokers > compose.MaxBrokers {
		return fmt.Errorf("--brokers takes a number from 1 to %d", compose.MaxBrokers)
	}
	if _, err := os.Stat(filepath.Join(f.Build, "Dockerfile")); err != nil && f.Image == "" {
		fmt.Fprintln(a.stderr, "psimesh: there is no Dockerfile to build; give --build the folder of psimesh's source, or --image an image that you have")
	}
	f.Hosts, f.AllowExec = count.number, a.allowExec
	if len(args) > 0 || count.number == 0 {
		if f.Agents, err = a.agentsOf(ctx, args); err != nil {
			return err
		}
		if f.Hosts, err = count.of(len(f.Agents)); err != nil {
			return err
		}
	}
	f.Scenario = append(args, examples.Default)[0]
	if _, err := os.Stat(f.Scenario); err == nil {
		if f.Scenario, err = seenFrom(filepath.Dir(f.out), f.Scenario); err != nil {
			return err
		}
	}
	if f.Build, err = seenFrom(filepath.Dir(f.out), f.Build); err != nil {
		return err
	}
	text, err := f.File()
	if err != nil {
		return err
	}
	if f.out != "" {
		return writeNew(f.out, text)
	}
	_, err = fmt.Fprint(a.stdout, text)
	return err
}

// agentsOf checks a scenario and names its agents. For a comparison, they are those of its first run.
func (a *app) agentsOf(ctx context.Context, args []string) ([]string, error) {
	d, grid, err := (&scenarioFlags{}).open(args)
	if err != nil {
		return nil, err
	}
	if grid.Compares() {
		first, err := grid.Variant(0)
		if err != nil {
			return nil, err
		}
		d = first.Document
	}
	p, err := a.plan(ctx, d, nil)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Run.Names, nil
}

// seenFrom rewrites a relative path for a file in dir.
func seenFrom(dir, path string) (_ string, err error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.Rel(dir, path)
}
