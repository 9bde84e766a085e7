package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/deploy/kube"
	"github.com/psimesh/psimesh/examples"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

type kubeFlags struct {
	kube.Run
	nats              natsFlags
	hosts, out, claim string
	memory            map[string]string
}

func (a *app) kubeCommand() *cobra.Command {
	var f kubeFlags
	cmd := &cobra.Command{
		Use:   "kube SCENARIO",
		Short: "Write manifests for Kubernetes",
		Long: `Write the manifests that run a scenario on Kubernetes, to stdout or to --out: a Job for each role, a Secret,
the scenario's files, and a volume for the results. With --nats they use that broker, and hold the credentials that you give.`,
		Example: `  psimesh kube mine.yaml --image registry.example/psimesh:1 --hosts 8 | kubectl create -f -
  psimesh kube mine.yaml --image registry.example/psimesh:1 --nats tls://nats.infra:4222 --creds me.creds --out mine.kube.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.writeManifests(cmd.Context(), args[0], &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Image, "image", "psimesh:local", "the `IMAGE` with psimesh, where the cluster can pull it")
	flags.StringVar(&f.hosts, "hosts", "3", "spread the agents over `N` pods, or give one to each")
	flags.StringVar(&f.Namespace, "namespace", "", "put everything in `NAMESPACE` (default: kubectl's)")
	flags.IntVar(&f.HostCPUs, "cpus", 1, "give each host `N` cores")
	flags.StringToStringVar(&f.memory, "memory", nil, "limit a role's memory, as `ROLE=SIZE`, such as agent=4Gi (default: from the scenario)")
	flags.StringVar(&f.Storage, "storage", "10Gi", "the `SIZE` of the volume for results")
	flags.StringVar(&f.StorageClass, "storage-class", "", "that volume's `CLASS` (default: the cluster's)")
	flags.StringVar(&f.claim, "inputs-claim", "", "find the scenario and its files on the volume `CLAIM`, as they lie under this folder")
	flags.StringVar(&f.out, "out", "", "write to `FILE`, which must not exist")
	f.nats.register(cmd)
	return cmd
}

func (a *app) writeManifests(ctx context.Context, name string, f *kubeFlags) error {
	if f.HostCPUs < 1 {
		return errors.New("--cpus must be at least 1")
	}
	if err := f.chooseBroker(); err != nil {
		return err
	}
	// Only then are the files that it names relative, unless it gives them absolute paths itself.
	if filepath.IsAbs(name) {
		here, _ := os.Getwd() // without it the path stays, and is refused
		relative, _ := filepath.Rel(here, name)
		name = cmp.Or(relative, name)
	}
	s, grid, err := (&scenarioFlags{}).open([]string{name})
	if err != nil {
		return err
	}
	files, err := a.sizeRoles(ctx, grid, f)
	if err != nil {
		return err
	}
	if err := errors.Join(f.limitMemory(), f.placeInputs(s, name, files)); err != nil {
		return err
	}
	f.Name = cmp.Or(f.nats.name, kube.NameFor(s.Name))
	f.AllowExec = a.allowExec
	text, err := f.Manifests()
	if err != nil {
		return err
	}
	return a.writeOut(f.out, text, 0o600) // it holds passwords
}

// chooseBroker leaves $NATS_URL aside, which is what this machine reaches, and not what a pod does.
func (f *kubeFlags) chooseBroker() (err error) {
	switch {
	case f.nats.given.URLs != "":
		f.Outside, err = f.nats.endpoint(deploy.Endpoint{})
	case f.nats.given != deploy.Endpoint{}:
		err = errors.New("a login or TLS is for an existing broker; name that with --nats")
	}
	return err
}

// sizeRoles plans every run, to check it and to fit the pods to the largest. It returns the files that they name.
func (a *app) sizeRoles(ctx context.Context, grid *scenario.Grid, f *kubeFlags) (files []string, err error) {
	count, err := parseHosts("--hosts", f.hosts)
	if err != nil {
		return nil, err
	}
	pl := a.planner()
	pl.RemoteHosts = true
	f.Memory = map[string]int64{}
	collect := func(file section.File) string {
		files = append(files, string(file))
		return ""
	}
	var infeasible error
	for i := range grid.Runs() {
		v, err := grid.Variant(i)
		if err != nil {
			return nil, err
		}
		s, err := pl.Decode(v.Document)
		if err != nil {
			return nil, err
		}
		if _, err := s.Encode(collect); err != nil {
			return nil, err
		}
		p, err := pl.Plan(ctx, v.Document)
		if _, ok := errors.AsType[*weights.Infeasible](err); ok {
			infeasible = err // a comparison goes on without it
			continue
		}
		if err != nil {
			return nil, err
		}
		err = f.fit(p, count)
		p.Close()
		if err != nil {
			return nil, err
		}
	}
	if f.Hosts == 0 {
		return nil, infeasible
	}
	return files, nil
}

// fit widens the deployment for a plan. The first one decides the number of hosts.
func (f *kubeFlags) fit(p *planner.Plan, count hostCount) (err error) {
	const least, headroom = 256 << 20, 2
	if f.Hosts == 0 {
		if f.Hosts, err = count.of(len(p.Agents)); err != nil {
			return err
		}
	}
	widen := func(role string, bytes int64) { f.Memory[role] = max(f.Memory[role], least+headroom*min(bytes, 1<<50)) }
	placement := proto.Placement{Agents: len(p.Agents), Hosts: min(f.Hosts, len(p.Agents))}
	var all int64
	for host := range proto.Member(placement.Hosts) {
		first, end := placement.Range(host)
		need := experiment.HostMemory(p, first, end)
		widen(deploy.Agent, need)
		all += need
	}
	// Frames pass through the broker, and all agents' data and states through the coordinator, which also draws.
	widen(kube.Broker, all/4)
	widen(deploy.Coordinator, least+all/2)
	if p.Observer != nil {
		f.Observer = true
		taps := int64(len(p.Observer.Agents))
		widen(deploy.Observer, least/2+512*taps*taps)
	}
	return nil
}

func (f *kubeFlags) limitMemory() (err error) {
	for _, role := range slices.Sorted(maps.Keys(f.memory)) {
		if !slices.Contains(kube.Roles, role) {
			return fmt.Errorf("--memory: %w", section.Unknown("role", role, kube.Roles))
		}
		if f.Memory[role], err = kube.ParseSize(f.memory[role]); err != nil {
			return fmt.Errorf("--memory: %w", err)
		}
	}
	return nil
}

// placeInputs decides where the coordinator finds the scenario.
func (f *kubeFlags) placeInputs(s experiment.Scenario, name string, files []string) (err error) {
	_, bundled := examples.Text(name)
	switch {
	case s.File == "" && bundled:
		f.Scenario = name
	case s.File == "":
		err = fmt.Errorf("%s is not a file that can be copied; save the scenario first", format.Quote(name))
	case f.claim != "":
		f.Inputs, f.Scenario, err = kube.OnClaim(f.claim, name, files)
	default:
		f.Inputs, f.Scenario, err = kube.Gather(name, files)
	}
	return err
}
