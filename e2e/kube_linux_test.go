package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestManifestsSurviveTheEvictionOfEachRole(t *testing.T) {
	k := newKubelet(t)
	k.create(k.start("kube", k.write("study.yaml", endlessScenario), "--image", testImage, "--hosts=2").exits(0).stdout.String())
	exec := func(args ...string) *process {
		return k.startProgram("docker", append([]string{"exec", k.pods["coordinator"][0], "psimesh"}, args...)...)
	}
	k.awaitProbes()
	k.awaitCheckpoint(latest)
	for _, role := range []string{"agent", "observer", "broker", "coordinator"} {
		k.evict(role)
		past := liveRound(exec)
		eventually(t, "progress after the eviction of "+role, func() bool { return liveRound(exec) > max(past, k.savedRound(latest))+roundAfterFaults })
	}
	k.awaitProbes()
	exec("status").exits(0).says("host 1 is")
	k.startProgram("docker", "exec", k.pods["observer"][0], "psimesh", "status", "--user=agent", "--password-file=/credentials/agent/password").exits(2).says("no such file")
	exec("stop").wait() // its container may end before it does
	k.awaitCompletion()
	k.sameAsInOneProcess(latest)
	if runs, _ := os.ReadDir(k.path("runs", "study")); len(runs) != 1 {
		t.Errorf("the coordinators left %d runs", len(runs))
	}
}

func TestManifestsForAnExistingBroker(t *testing.T) {
	k := newKubelet(t)
	_, port, _ := strings.Cut(unusedAddress(t), ":")
	address := k.docker("network", "inspect", "--format={{(index .IPAM.Config 0).Gateway}}", k.network) + ":" + port
	k.natsServer(address, "--user", "team", "--pass", "a $ecret")
	k.write("data/net: 1.edges", "a b\nb c\nc a\nc d\n")
	study := k.write("my study/$(HOME).yaml", "{rounds: 200, graph: {file: '../data/net: 1.edges'}, observer: {agents: 3, from_round: 20}}")
	k.start("kube", k.path(study), "--image", testImage, "--hosts=each", "--nats", address, "--user=team", "--password-file", k.write("password", "a $ecret\n"), "--out=kube.yaml").exits(0)
	if info, err := os.Stat(k.path("kube.yaml")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file with the password is %v, %v", info, err)
	}
	k.create(k.read("kube.yaml"))
	k.awaitCompletion()
	if len(k.pods["agent"]) != 4 || k.pods["broker"] != nil {
		t.Errorf("the pods are %v", k.pods)
	}
	k.start("run", study, "--out=plain").exits(0)
	k.sameResults(latest, "plain")
}

func TestKubeRefusesWhatNoPodCouldRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("big.edges", "a b\n"+strings.Repeat("# a comment\n", 100_000))
	w.write("big.yaml", "graph: {file: big.edges}")
	w.write("absolute.yaml", "graph: {file: "+w.path("big.edges")+"}")
	w.write("typo.yaml", "{graph: {kind: ring, agents: 4}, cases: {a: {}, b: {round: 5}}}")
	w.write("ring.yaml", "graph: {kind: ring, agents: 4}")
	for command, phrase := range map[string]string{
		"big.yaml": "--inputs-claim", "absolute.yaml": "relative to the scenario", "typo.yaml": `"rounds"`, "absolute.yaml --inputs-claim=data": "not under it",
		"ring.yaml --name=My_Run": "small letters", "ring.yaml --memory=host=1Gi": "unknown role", "ring.yaml --memory=agent=2": "512Mi",
		"ring.yaml --storage=10GB": "2Gi", "ring.yaml --creds=me.creds": "--nats", "ring.yaml --nats=a --creds=me.creds": "me.creds", "ring.yaml --cpus=0": "at least 1",
	} {
		w.start(append([]string{"kube"}, strings.Fields(command)...)...).exits(2).says(phrase)
	}
	w.start("kube", "big.yaml", "--inputs-claim=data").exits(0).says(`"/inputs/big.yaml"`, `claimName: "data"`)
}
