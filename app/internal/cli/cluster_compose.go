package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/deploy/compose"
	"github.com/psimesh/psimesh/examples"
)

// packedDir is where a binary is packed, beside the compose file.
const packedDir = "psimesh-image"

type composeFlags struct {
	compose.Stack
	hosts, out   string
	binary, base string
}

func (a *app) composeCommand() *cobra.Command {
	var f composeFlags
	cmd := &cobra.Command{
		Use:   "compose [SCENARIO]",
		Short: "Write a docker compose file",
		Long: `Write a docker compose file, to stdout or to --out. The variable PSIMESH_SCENARIO can later
choose another scenario than the one given, which by default is a tour of two minutes.
A binary with tasks, strategies or faults of its own puts itself in the image.`,
		Example: `  psimesh compose mine.yaml --hosts 8 --out eight.yml && docker compose -f eight.yml up
  psimesh compose mine.yaml --hosts each --brokers 3 --out big.yml
  psimesh compose python.yaml --allow-exec --base python:3-slim --out python.yml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.writeCompose(cmd.Context(), args, &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.hosts, "hosts", "3", "spread the agents over `N` containers, or give one to each")
	flags.BoolVar(&f.Replicas, "replicas", false, "make the hosts replicas of one service, for --scale and $PSIMESH_HOSTS")
	flags.IntVar(&f.Brokers, "brokers", 1, "make the broker a cluster of `N` nodes")
	flags.StringVar(&f.Build, "build", "", "build the image from psimesh's source in `DIR` (default: this folder, if it is that)")
	flags.StringVar(&f.binary, "binary", "", "build the image round the Linux binary `FILE`, copied to ./"+packedDir)
	flags.StringVar(&f.base, "base", "", "put that binary, or this one, on `IMAGE`, such as one with an interpreter")
	flags.StringVar(&f.Image, "image", "", "use the image `NAME`, and build none")
	flags.StringVar(&f.out, "out", "", "write to `FILE`, which must not exist")
	cmd.MarkFlagsMutuallyExclusive("image", "build", "binary")
	cmd.MarkFlagsMutuallyExclusive("image", "build", "base")
	return cmd
}

func (a *app) writeCompose(ctx context.Context, args []string, f *composeFlags) error {
	if err := a.configureStack(ctx, args, f); err != nil {
		return err
	}
	if err := a.chooseImage(f); err != nil {
		return err
	}
	text, err := f.File()
	if err != nil {
		return err
	}
	return a.writeOut(f.out, text, 0o666)
}

func (a *app) configureStack(ctx context.Context, args []string, f *composeFlags) error {
	count, err := parseHosts("--hosts", f.hosts)
	if err != nil {
		return err
	}
	if f.Brokers < 1 || f.Brokers > compose.MaxBrokers {
		return fmt.Errorf("--brokers takes a number from 1 to %d", compose.MaxBrokers)
	}
	f.Hosts = count.number
	f.AllowExec = a.allowExec
	f.Scenario = argumentOr(args, examples.Tour)
	if len(args) == 0 && count.number > 0 {
		return nil
	}
	if f.Agents, err = a.agentsOf(ctx, f.Scenario); err != nil {
		return err
	}
	if f.Hosts, err = count.of(len(f.Agents)); err != nil {
		return err
	}
	if info, absent := os.Stat(f.Scenario); absent == nil && !info.IsDir() {
		f.Scenario, err = relativeTo(filepath.Dir(f.out), f.Scenario)
	}
	return err
}

func (a *app) chooseImage(f *composeFlags) (err error) {
	extended := len(a.extensions.Tasks)+len(a.extensions.Strategies)+len(a.extensions.Faults) > 0
	if f.Image != "" {
		return nil
	}
	if f.binary != "" || f.base != "" || extended && f.Build == "" {
		return a.packBinary(f)
	}
	source := cmp.Or(f.Build, ".")
	switch _, err = os.Stat(filepath.Join(source, "cmd", "psimesh")); {
	case err == nil:
		f.Build, err = relativeTo(filepath.Dir(f.out), source)
		return err
	case f.Build != "":
		return fmt.Errorf("--build takes the folder of psimesh's source: %w", err)
	}
	fmt.Fprintln(a.stderr, "The file uses the image psimesh:local, which `docker compose build` makes in psimesh's source. Without that, give --base scratch.")
	return nil
}

func (a *app) packBinary(f *composeFlags) (err error) {
	if f.binary == "" {
		if f.binary, err = os.Executable(); err != nil {
			return err
		}
	}
	packed, err := compose.Pack(f.binary, cmp.Or(f.base, compose.Scratch))
	if err != nil {
		return err
	}
	f.Build, f.Tag = filepath.Join(packedDir, packed.Tag), packed.Tag
	dir := filepath.Join(filepath.Dir(f.out), f.Build)
	fmt.Fprintln(a.stderr, printableLines("The image is built from a copy of "+f.binary+" in "+dir+"."))
	return packed.Write(dir)
}

// agentsOf checks a scenario and names its agents. For a comparison, they are those of its first run.
func (a *app) agentsOf(ctx context.Context, name string) ([]string, error) {
	_, grid, err := (&scenarioFlags{}).open([]string{name})
	if err != nil {
		return nil, err
	}
	first, err := grid.Variant(0)
	if err != nil {
		return nil, err
	}
	p, err := a.planner().Plan(ctx, first.Document)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Names, nil
}

// relativeTo rewrites a relative path for a file in dir.
func relativeTo(dir, path string) (_ string, err error) {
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
