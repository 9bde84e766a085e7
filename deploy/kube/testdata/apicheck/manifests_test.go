package apicheck

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

const root = "../../../.."

// decode refuses a key that is unknown, repeated, in the wrong case or of the wrong type.
func decode(text string) (objects []runtime.Object, err error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(core.AddToScheme(scheme), batch.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	for documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		object, _, err := decoder.Decode(document, nil, nil)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// audit gathers what is wrong with a set of objects.
type audit struct {
	keys     map[string][]string // of each Secret, ConfigMap and claim, by kind/name
	problems []string
}

func (a *audit) note(where string, problems ...string) {
	for _, problem := range problems {
		a.problems = append(a.problems, where+": "+problem)
	}
}

func (a *audit) demand(holds bool, where, problem string, args ...any) {
	if !holds {
		a.note(where, fmt.Sprintf(problem, args...))
	}
}

func (a *audit) fields(where string, errs field.ErrorList) {
	a.demand(len(errs) == 0, where, "%v", errs)
}

// problemsOf checks manifests, which may refer to one claim that they do not hold.
func problemsOf(text string) []string {
	objects, err := decode(text)
	if err != nil {
		return []string{err.Error()}
	}
	a := &audit{keys: map[string][]string{"claim/my-data": nil}}
	var pods []core.PodTemplateSpec
	for _, object := range objects {
		switch o := object.(type) {
		case *core.Secret:
			a.keys["secret/"+o.Name] = slices.Collect(maps.Keys(o.Data))
		case *core.ConfigMap:
			a.keys["configmap/"+o.Name] = slices.Collect(maps.Keys(o.BinaryData))
		case *core.PersistentVolumeClaim:
			a.keys["claim/"+o.Name] = nil
			a.demand(o.Spec.Resources.Requests.Storage().Value() > 0, o.Name, "no size")
		case *batch.Job:
			pods = append(pods, o.Spec.Template)
		}
	}
	for _, object := range objects {
		m := object.(meta.Object)
		a.fields(m.GetName(), apivalidation.ValidateObjectMetaAccessor(m, m.GetNamespace() != "", apivalidation.NameIsDNS1035Label, field.NewPath("metadata")))
		switch o := object.(type) {
		case *batch.Job:
			a.job(o)
		case *core.Pod:
			a.pod(o.Name, core.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec})
		case *core.Service:
			a.service(o, pods)
		}
	}
	return a.problems
}

func (a *audit) job(j *batch.Job) {
	a.pod(j.Name, j.Spec.Template)
	a.demand(j.Spec.Template.Spec.RestartPolicy == core.RestartPolicyNever, j.Name, "a failure policy needs restartPolicy: Never")
	for _, rule := range j.Spec.PodFailurePolicy.Rules {
		a.demand(rule.Action == batch.PodFailurePolicyActionIgnore || rule.Action == batch.PodFailurePolicyActionFailJob, j.Name, "the action %s", rule.Action)
		if codes := rule.OnExitCodes; codes != nil {
			a.demand(codes.Operator == batch.PodFailurePolicyOnExitCodesOpIn && slices.IsSorted(codes.Values) && codes.Values[0] > 0, j.Name, "the codes %v", codes)
		}
		for _, condition := range rule.OnPodConditions {
			a.demand(condition.Type == core.DisruptionTarget && condition.Status == core.ConditionTrue, j.Name, "the condition %v", condition)
		}
	}
	for _, c := range j.Spec.Template.Spec.Containers {
		for _, probe := range []*core.Probe{c.LivenessProbe, c.ReadinessProbe} {
			a.demand(probe != nil && hasPort(c, probe.HTTPGet.Port.StrVal), j.Name, "a probe without a port")
		}
		for _, name := range []core.ResourceName{core.ResourceCPU, core.ResourceMemory} {
			request, limit := c.Resources.Requests[name], c.Resources.Limits[name]
			a.demand(request.Sign() > 0 && request.Cmp(limit) <= 0, j.Name, "%s of %v, limited to %v", name, &request, &limit)
		}
	}
}

func hasPort(c core.Container, name string) bool {
	return slices.ContainsFunc(c.Ports, func(p core.ContainerPort) bool { return p.Name == name && validation.IsValidPortName(name) == nil })
}

func (a *audit) pod(name string, pod core.PodTemplateSpec) {
	a.fields(name, metavalidation.ValidateLabels(pod.Labels, field.NewPath("labels")))
	a.fields(name, apivalidation.ValidateAnnotations(pod.Annotations, field.NewPath("annotations")))
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		panic(err)
	}
	verdict := policy.AggregateCheckResults(evaluator.EvaluatePod(api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}, &pod.ObjectMeta, &pod.Spec))
	a.demand(verdict.Allowed, name, "%s", verdict.ForbiddenDetail())

	var volumes, mounts []string
	for _, v := range pod.Spec.Volumes {
		volumes = append(volumes, v.Name)
		switch {
		case v.Secret != nil:
			a.refers(name, "secret/"+v.Secret.SecretName, v.Secret.Items...)
		case v.ConfigMap != nil:
			a.refers(name, "configmap/"+v.ConfigMap.Name, v.ConfigMap.Items...)
		case v.PersistentVolumeClaim != nil:
			a.refers(name, "claim/"+v.PersistentVolumeClaim.ClaimName)
		}
	}
	for _, c := range pod.Spec.Containers {
		for _, mount := range c.VolumeMounts {
			mounts = append(mounts, mount.Name)
		}
		for _, variable := range c.Env {
			a.note(name, validation.IsEnvVarName(variable.Name)...)
			if from := variable.ValueFrom; from != nil {
				a.refers(name, "secret/"+from.SecretKeyRef.Name, core.KeyToPath{Key: from.SecretKeyRef.Key, Path: "."})
			}
		}
	}
	a.demand(slices.Equal(volumes, mounts), name, "the volumes %q are mounted as %q", volumes, mounts)
}

func (a *audit) refers(where, object string, items ...core.KeyToPath) {
	keys, exists := a.keys[object]
	a.demand(exists, where, "there is no %s", object)
	for _, item := range items {
		a.note(where, validation.IsConfigMapKey(item.Key)...)
		a.demand(slices.Contains(keys, item.Key) && filepath.IsLocal(item.Path), where, "%s has no %v", object, item)
	}
}

func (a *audit) service(s *core.Service, pods []core.PodTemplateSpec) {
	chosen := slices.DeleteFunc(slices.Clone(pods), func(p core.PodTemplateSpec) bool {
		return !labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(p.Labels))
	})
	a.demand(len(chosen) == 1 && hasPort(chosen[0].Spec.Containers[0], s.Spec.Ports[0].TargetPort.StrVal), s.Name, "it chooses %d Jobs, or a port that they lack", len(chosen))
}

func TestManifestsSuitKubernetes(t *testing.T) {
	dir := t.TempDir()
	binary := filepath.Join(dir, "psimesh")
	if out, err := exec.Command("go", "build", "-C", root, "-o", binary, "./cmd/psimesh").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	const odd = `9 "Ünusual": #$(HOME) and a name that is far too long.yaml`
	for name, text := range map[string]string{odd: "graph: {file: 'n: o.edges'}\nrepeats: 2", "n: o.edges": "a b\nb c\n", "pem": "x\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write := func(args ...string) string {
		cmd := exec.Command(binary, append([]string{"kube"}, args...)...)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		text, err := cmd.Output()
		if err != nil {
			t.Fatalf("%q: %v", args, err)
		}
		return string(text)
	}
	page, err := os.ReadFile(root + "/docs/kubernetes.md")
	if err != nil {
		t.Fatal(err)
	}
	usual := write("demo")
	for name, text := range map[string]string{
		"the demo, and the docs' pod": usual + "---\n" + regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(page))[1],
		"odd names":                   write(odd, "--hosts=each", "--namespace=123", "--storage-class=true", "--memory=agent=1Gi", "--cpus=4", "--allow-exec"),
		"a name that YAML misreads":   write(odd, "--name=no", "--inputs-claim=my-data"),
		"an open broker":              write(odd, "--nats=a:4222,b:4222"),
		"a token":                     write(odd, "--nats=nats://secret@a:4222"),
		"every credential":            write(odd, "--nats=tls://a", "--user=yes", "--password-file=pem", "--creds=pem", "--tlsca=pem", "--tlscert=pem", "--tlskey=pem", "--tlsfirst"),
	} {
		if problems := problemsOf(text); problems != nil {
			t.Errorf("%s: %s\n%s", name, strings.Join(problems, "\n"), text)
		}
	}

	// The checks themselves must be able to fail.
	for right, wrong := range map[string]string{
		"restartPolicy:": "restartpolicy:", `port: "7374"`: "port: 7374", "runAsNonRoot: true": "runAsNonRoot: false", "{key: agent,": "{key: agnet,",
		"targetPort: nats": "targetPort: nets", "claimName: psimesh-demo-results": "claimName: results", "name: psimesh-demo-agent": "name: psimesh_demo", `"250m"`: `"3"`,
	} {
		if problemsOf(strings.Replace(usual, right, wrong, 1)) == nil {
			t.Errorf("%s in place of %s passes", wrong, right)
		}
	}
}
