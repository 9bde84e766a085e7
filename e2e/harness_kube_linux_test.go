package e2e

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/psimesh/psimesh/internal/testkit"
)

// manifest is the parts of any of our objects that a kubelet acts on.
type manifest struct {
	Kind             string
	Metadata         struct{ Name string }
	Data, BinaryData map[string][]byte
	Spec             struct {
		Selector         map[string]string
		Parallelism      int
		PodFailurePolicy struct {
			Rules []struct{ OnExitCodes struct{ Values []int } }
		}
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     podSpec
		}
	}
}

type podSpec struct {
	TerminationGracePeriodSeconds int
	SecurityContext               struct{ RunAsUser, RunAsGroup, FsGroup int }
	Containers                    []containerSpec
	Volumes                       []struct {
		Name                  string
		Secret, ConfigMap     *projection
		PersistentVolumeClaim *struct{ ClaimName string }
	}
}

type containerSpec struct {
	Image, WorkingDir string
	Command, Args     []string
	Env               []struct {
		Name, Value string
		ValueFrom   *struct{ SecretKeyRef struct{ Name, Key string } }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	ReadinessProbe, LivenessProbe struct{ HTTPGet struct{ Path, Port string } }
	Resources                     struct{ Limits struct{ CPU, Memory string } }
	SecurityContext               struct {
		ReadOnlyRootFilesystem, AllowPrivilegeEscalation bool
		Capabilities                                     struct{ Drop []string }
	}
	VolumeMounts []struct {
		Name, MountPath string
		ReadOnly        bool
	}
}

type projection struct {
	Name, SecretName string
	DefaultMode      fs.FileMode
	Items            []struct {
		Key, Path string
		Mode      fs.FileMode
	}
}

// kubelet runs the pods of manifests as Docker containers, on a network of their own.
// The claim for results is the workspace's runs folder.
type kubelet struct {
	*workspace
	network string
	objects []manifest
	pods    map[string][]string // containers, by role
}

func newKubelet(t *testing.T) *kubelet {
	t.Helper()
	if os.Getuid() != 0 {
		testkit.Missing(t, "only root can give volumes the owners that a kubelet gives them")
	}
	awaitImage := needImage(t)
	t.Parallel()
	awaitImage()
	takeHeavySlot(t)
	k := &kubelet{workspace: newWorkspace(t), network: "psimeshtest" + strings.ToLower(rand.Text()[:8]), pods: map[string][]string{}}
	k.docker("network", "create", k.network)
	t.Cleanup(func() {
		listed, _ := exec.Command("docker", "ps", "--all", "--quiet", "--filter=label="+k.network).Output()
		for _, id := range strings.Fields(string(listed)) {
			if logs, _ := exec.Command("docker", "logs", "--tail=20", id).CombinedOutput(); t.Failed() {
				t.Logf("%s said:\n%s", id, logs)
			}
			_ = exec.Command("docker", "rm", "--force", id).Run()
		}
		testkit.NoError(t, exec.Command("docker", "network", "rm", k.network).Run())
	})
	return k
}

func (k *kubelet) docker(args ...string) string {
	k.t.Helper()
	return strings.TrimSpace(k.startProgram("docker", args...).exits(0).stdout.String())
}

// create starts every Job's pods, the broker's last.
func (k *kubelet) create(manifests string) {
	k.t.Helper()
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		data, err := yaml.YAMLToJSON([]byte(document))
		testkit.NoError(k.t, err)
		var m manifest
		testkit.NoError(k.t, json.Unmarshal(data, &m))
		k.objects = append(k.objects, m)
	}
	for _, m := range slices.Backward(k.objects) {
		for range m.Spec.Parallelism {
			k.startPod(m)
		}
	}
}

func (k *kubelet) object(kind, suffix string) manifest {
	k.t.Helper()
	i := slices.IndexFunc(k.objects, func(m manifest) bool { return m.Kind == kind && strings.HasSuffix(m.Metadata.Name, suffix) })
	if i < 0 {
		k.t.Fatalf("there is no %s %s", kind, suffix)
	}
	return k.objects[i]
}

func (k *kubelet) startPod(job manifest) {
	k.t.Helper()
	pod, labels := job.Spec.Template.Spec, job.Spec.Template.Metadata.Labels
	c := pod.Containers[0]
	expand := strings.NewReplacer("$$", "$", "$(", "<a variable>").Replace
	args := []string{
		"run", "--detach", "--label=" + k.network, "--network=" + k.network, "--workdir=" + c.WorkingDir, "--entrypoint=" + c.Command[0],
		fmt.Sprintf("--user=%d:%d", pod.SecurityContext.RunAsUser, pod.SecurityContext.RunAsGroup),
		fmt.Sprint("--read-only=", c.SecurityContext.ReadOnlyRootFilesystem), "--cap-drop=" + c.SecurityContext.Capabilities.Drop[0],
		fmt.Sprint("--security-opt=no-new-privileges:", !c.SecurityContext.AllowPrivilegeEscalation),
		"--memory=" + strings.TrimSuffix(c.Resources.Limits.Memory, "i"), "--cpu-period=100000", "--cpu-quota=" + c.Resources.Limits.CPU + "00000",
	}
	for _, m := range k.objects {
		selected := m.Kind == "Service"
		for key, value := range m.Spec.Selector {
			selected = selected && labels[key] == value
		}
		if selected {
			args = append(args, "--network-alias="+m.Metadata.Name)
		}
	}
	for _, variable := range c.Env {
		value := expand(variable.Value)
		if from := variable.ValueFrom; from != nil {
			value = string(k.object("Secret", from.SecretKeyRef.Name).Data[from.SecretKeyRef.Key])
		}
		args = append(args, "--env="+variable.Name+"="+value)
	}
	for _, mount := range c.VolumeMounts {
		args = append(args, fmt.Sprintf("--mount=type=bind,source=%s,target=%s,readonly=%v", k.volume(pod, mount.Name), mount.MountPath, mount.ReadOnly))
	}
	args = append(args, c.Image)
	for _, arg := range c.Args {
		args = append(args, expand(arg))
	}
	role := labels["app.kubernetes.io/component"]
	k.pods[role] = append(k.pods[role], k.docker(args...))
}

// volume returns a folder that belongs to root and to the pod's fsGroup.
func (k *kubelet) volume(pod podSpec, name string) string {
	dir := k.t.TempDir()
	for _, v := range pod.Volumes {
		switch {
		case v.Name != name:
		case v.PersistentVolumeClaim != nil:
			k.object("PersistentVolumeClaim", v.PersistentVolumeClaim.ClaimName)
			dir = k.path("runs")
			testkit.NoError(k.t, os.MkdirAll(dir, 0o777))
		case v.Secret != nil:
			k.project(dir, v.Secret, k.object("Secret", v.Secret.SecretName).Data, pod.SecurityContext.FsGroup)
		case v.ConfigMap != nil:
			k.project(dir, v.ConfigMap, k.object("ConfigMap", v.ConfigMap.Name).BinaryData, pod.SecurityContext.FsGroup)
		}
	}
	testkit.NoError(k.t, os.Chown(dir, 0, pod.SecurityContext.FsGroup))
	testkit.NoError(k.t, os.Chmod(dir, 0o775|fs.ModeSetgid))
	return dir
}

// project lays files out as a kubelet does: in a hidden folder, behind two links.
func (k *kubelet) project(dir string, p *projection, data map[string][]byte, group int) {
	const hidden = "..2025_01_31"
	testkit.NoError(k.t, os.Symlink(hidden, filepath.Join(dir, "..data")))
	for _, item := range p.Items {
		path := filepath.Join(dir, hidden, item.Path)
		testkit.NoError(k.t, os.MkdirAll(filepath.Dir(path), 0o755))
		testkit.NoError(k.t, os.WriteFile(path, data[item.Key], cmp.Or(item.Mode, p.DefaultMode, 0o644)))
		testkit.NoError(k.t, os.Chown(path, 0, group))
		top, _, _ := strings.Cut(item.Path, "/")
		_ = os.Symlink(filepath.Join("..data", top), filepath.Join(dir, top)) // an earlier file may have made it
	}
}

// awaitProbes waits until both probes of every pod succeed.
func (k *kubelet) awaitProbes() {
	k.t.Helper()
	for role, pods := range k.pods {
		c := k.object("Job", role).Spec.Template.Spec.Containers[0]
		ports := map[string]int{}
		for _, port := range c.Ports {
			ports[port.Name] = port.ContainerPort
		}
		for _, id := range pods {
			ip := k.docker("inspect", "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", id)
			for _, probe := range []struct{ Path, Port string }{c.LivenessProbe.HTTPGet, c.ReadinessProbe.HTTPGet} {
				client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: hangTimeout}
				eventually(k.t, role+" to answer "+probe.Path, func() bool {
					response, err := client.Get(fmt.Sprintf("http://%s:%d%s", ip, ports[probe.Port], probe.Path))
					return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
				})
			}
		}
	}
}

// evict ends a role's first pod, and replaces it if the Job would.
func (k *kubelet) evict(role string) {
	k.t.Helper()
	job, id := k.object("Job", role), k.pods[role][0]
	k.docker("stop", "-t", strconv.Itoa(job.Spec.Template.Spec.TerminationGracePeriodSeconds), id)
	code, _ := strconv.Atoi(k.docker("wait", id))
	final := []int{0}
	for _, rule := range job.Spec.PodFailurePolicy.Rules {
		final = append(final, rule.OnExitCodes.Values...)
	}
	if slices.Contains(final, code) {
		k.t.Fatalf("the evicted %s exited with %d, which would end its Job", role, code)
	}
	k.pods[role] = k.pods[role][1:]
	k.startPod(job)
}

// awaitCompletion demands that every pod ends by itself, with 0.
func (k *kubelet) awaitCompletion() {
	k.t.Helper()
	for role, pods := range k.pods {
		for _, id := range pods {
			if code := k.docker("wait", id); code != "0" {
				k.t.Errorf("%s exited with %s", role, code)
			}
		}
	}
}
