//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/psimesh/psimesh/internal/testkit"
)

const outsidePassword = "hunter2hunter2"

// keepsSecret demands that a secret be in no file of a run, nothing that processes said, and no child's arguments.
func (w *workspace) keepsSecret(secret, out string, processes ...*process) {
	w.t.Helper()
	texts := map[string]string{}
	for _, p := range processes {
		texts["the output of "+p.cmd.Args[1]] += p.stdout.String() + p.stderr.String()
	}
	paths := []string{}
	for _, pid := range w.children(out, "") {
		paths = append(paths, fmt.Sprintf("/proc/%d/cmdline", pid))
	}
	testkit.NoError(w.t, filepath.WalkDir(w.path(out), func(path string, _ os.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	for _, path := range paths {
		data, _ := os.ReadFile(path) // a folder, or a file that has just gone
		texts[path] = string(data)
	}
	for place, text := range texts {
		if strings.Contains(text, secret) {
			w.t.Errorf("a secret is in %s", place)
		}
	}
}

func TestAnOutsideClusterLosesANode(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	var urls, routes []string
	for range 3 {
		urls, routes = append(urls, unusedAddress(t)), append(routes, "nats://"+unusedAddress(t))
	}
	start := func(i int) *process {
		return w.natsServer(urls[i], "--user=me", "--pass="+outsidePassword, "--cluster_name=c", "--cluster", routes[i], "--routes", strings.Join(routes, ","))
	}
	nodes := []*process{start(0), start(1), start(2)}
	w.env = []string{"NATS_URL=" + strings.Join(urls, ","), "NATS_USER=me", "NATS_PASSWORD=" + outsidePassword}

	run := w.startRun("out", endlessScenario, "--processes=3", "--name=long", frequentCheckpoints)
	w.awaitProgress("out")
	w.startRun("beside", clusterScenario, "--processes=3").exits(0).says("cannot enforce")
	w.sameAsInOneProcess("beside")
	w.start("fault", "ls", "--name=long").exits(0).says("loss")

	// Clients choose a node at random, so each has its turn, and the last stays down.
	for i := range nodes {
		nodes[i].kill()
		w.awaitProgress("out")
		if i < len(nodes)-1 {
			start(i)
		}
	}
	run.finish()
	run.says("reconnected")
	if got := w.ending("out").Recoveries; got != 0 {
		t.Errorf("%d recoveries, though no member died", got)
	}
	w.sameAsInOneProcess("out")
}

func TestAPasswordInTheURLStaysSecret(t *testing.T) {
	t.Parallel()
	w, address := newWorkspace(t), unusedAddress(t)
	url := "nats://me:" + outsidePassword + "@" + address
	said := []*process{
		w.start("run", "--nats", url).exits(3).says("cannot connect to NATS at nats://" + address),
		w.start("run", "--nats", "nats://me:"+outsidePassword+"/%@"+address).exits(2).says("NATS_PASSWORD"),
	}
	w.natsServer(address, "--user=me", "--pass="+outsidePassword)
	run := w.startRun("out", endlessScenario, "--processes=2", "--nats", url, frequentCheckpoints)
	w.awaitProgress("out")
	said = append(said, run,
		w.start("fault", "ls", "--run=out").exits(2).says("NATS_PASSWORD"),
		w.start("fault", "ls", "--run=out", "--nats", url).exits(0).says("loss"),
		w.start("agent", "--nats", strings.Replace(url, "@", "x@", 1)).exits(3).says("Authorization Violation"))
	w.keepsSecret(outsidePassword, "out", said...)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	cert, key := s.writeCertificate()
	s.natsServer(s.address, "-c", s.write("nats.conf", fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 60}", cert, key)))
	url := "--nats=tls://" + s.address
	s.start("agent", url).exits(3).says("--tlsca")
	s.start("run", url, "--tlsca", cert).exits(3).says("cannot connect")
	s.run("out", clusterScenario, url, "--processes=2", "--tlsca", cert, "--tlscert", cert, "--tlskey", key)
	s.sameAsInOneProcess("out")

	s.address = unusedAddress(t)
	s.broker("--tlscert", cert, "--tlskey", key)
	s.host(0).exits(3).says("--tlsca")
	s.host(0, "--tlsca", s.path(cert)).awaitStderr("waiting for the coordinator")
}

func TestTLSBeforeTheGreeting(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	cert, key := w.writeCertificate()
	config, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: w.path(cert), KeyFile: w.path(key)})
	testkit.NoError(t, err)
	url := embeddedServer(t, &server.Options{TLSConfig: config, TLSHandshakeFirst: true, TLSTimeout: 5})
	plain := w.start("run", "--nats", url, "--tlsca", cert)

	run := w.startRun("out", endlessScenario, "--nats", url, "--tlsca", cert, "--tlsfirst", "--processes=2", frequentCheckpoints)
	run.dashboard()
	w.awaitProgress("out")
	w.start("fault", "ls", "--run=out").exits(0).says("loss") // the folder remembers the flag
	run.finish()
	plain.exits(3).says("cannot connect")
}

func TestATokenLetsEveryRoleInAndStaysSecret(t *testing.T) {
	t.Parallel()
	w, url := newWorkspace(t), embeddedServer(t, &server.Options{Authorization: outsidePassword})
	w.env = []string{"NATS_TOKEN=wrong"}
	w.start("run", "--nats", url).exits(3).says("Authorization Violation")

	w.env = []string{"NATS_TOKEN=" + outsidePassword}
	run := w.startRun("out", endlessScenario, "--nats", url, "--processes=2", frequentCheckpoints)
	run.dashboard()
	w.awaitProgress("out")
	w.keepsSecret(outsidePassword, "out", run,
		w.start("fault", "ls", "--run=out").exits(0).says("loss"),
		w.start("agent", "--nats", url, "--name=other").awaitStderr("waiting for the coordinator"))
	run.finish()
}
