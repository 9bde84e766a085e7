package kube

import (
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/deploy"
)

// Broker is the one role that does not log in.
const Broker = "broker"

// Roles are the keys of Run.Memory.
var Roles = []string{Broker, deploy.Coordinator, deploy.Agent, deploy.Observer}

// job is one role's pods.
type job struct {
	Role string
	Pods int
	// Retries counts for all of its pods together.
	Retries   int
	Arguments []string
	grant
	CPURequest, CPULimit, Memory string
}

func (r Run) jobs(a access) (jobs []job) {
	// A pod that is evicted must not pass for one whose run has ended, or it would not be replaced.
	const service = "--fail-on-signal"
	if r.Outside.URLs == "" {
		jobs = append(jobs, r.job(a, Broker, "--listen=0.0.0.0:4222", "--credentials="+credentialsDir, "--until="+r.Name, service))
	}
	name := "--name=" + r.Name
	// A new pod may have to wait for a node, an image and the Job's back-off.
	// The dashboard is on loopback, which `kubectl port-forward` reaches and other pods do not.
	jobs = append(jobs, r.job(a, deploy.Coordinator, r.Scenario, name, "--hosts="+strconv.Itoa(r.Hosts), "--host-timeout=15m", "--linger=1m", "--page=127.0.0.1:7373"))
	hosts := r.job(a, deploy.Agent, name, service)
	hosts.Pods = r.Hosts
	hosts.Retries += r.Hosts
	hosts.CPURequest = strconv.Itoa(r.HostCPUs)
	hosts.CPULimit = hosts.CPURequest
	jobs = append(jobs, hosts)
	if r.Observer {
		jobs = append(jobs, r.job(a, deploy.Observer, name, service))
	}
	return jobs
}

func (r Run) job(a access, role string, flags ...string) job {
	j := job{Role: role, Pods: 1, Retries: 20, grant: a.forRole(role), CPURequest: "250m", CPULimit: "2", Memory: mebibytes(r.Memory[role])}
	j.Arguments = slices.Concat([]string{role}, flags, j.Flags, []string{"--health=:7374"})
	if r.AllowExec && (role == deploy.Coordinator || role == deploy.Agent) {
		j.Arguments = append(j.Arguments, "--allow-exec")
	}
	return j
}
