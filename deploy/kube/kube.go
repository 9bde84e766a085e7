// Package kube writes the manifests that carry a run out on Kubernetes: a Job for
// each role, since all of them end with the run.
//
// It is not a supported API.
package kube

import (
	_ "embed" // for the template
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/format"
)

// longestName leaves room for a role and a pod's suffix in the 63 characters of a label.
const longestName = 40

// Run is the shape of a deployment.
type Run struct {
	Name      string // of the run on its broker, and the prefix of every object
	Namespace string // or empty, for kubectl's
	Image     string
	Hosts     int
	Observer  bool
	AllowExec bool
	Scenario  string // as the coordinator sees it
	Inputs    Inputs
	// Outside is an existing broker, whose credentials are read from this machine. Without URLs, ours is started.
	Outside deploy.Endpoint

	HostCPUs     int
	Memory       map[string]int64 // in bytes, by role
	Storage      string           // the size of the volume for results
	StorageClass string
}

//go:embed manifests.yaml.tmpl
var layout string

// Manifests returns the YAML documents. They hold passwords.
func (r Run) Manifests() (string, error) {
	if err := r.check(); err != nil {
		return "", err
	}
	access, err := r.access()
	if err != nil {
		return "", err
	}
	t := template.Must(template.New("").Funcs(template.FuncMap{
		"quote":  quote,
		"base64": base64.StdEncoding.EncodeToString,
		// Kubernetes would expand $(NAME) in an argument or a variable.
		"literal": func(text string) string { return quote(strings.ReplaceAll(text, "$", "$$")) },
		"object":  func(name string, run Run) any { return map[string]any{"Name": name, "Run": run} },
	}).Parse(layout))
	var text strings.Builder
	err = t.Execute(&text, map[string]any{"Run": r, "Secret": access.secret, "Jobs": r.jobs(access), "InputsDir": inputsDir, "CredentialsDir": credentialsDir})
	return text.String(), err
}

// quote writes JSON, which YAML reads too.
func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string, to memory
	return strings.TrimSpace(quoted.String())
}

var (
	serviceName = regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)
	labelName   = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	domainName  = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$`)
	imageName   = regexp.MustCompile(`^\w[\w./:@-]*$`)
	notInNames  = regexp.MustCompile(`[^a-z0-9]+`)
)

// NameFor makes a scenario's name fit for Kubernetes.
func NameFor(scenario string) string {
	name := "psimesh-" + strings.Trim(notInNames.ReplaceAllString(strings.ToLower(scenario), "-"), "-")
	return strings.TrimRight(name[:min(len(name), longestName)], "-")
}

func (r Run) check() error {
	switch {
	case !serviceName.MatchString(r.Name) || len(r.Name) > longestName:
		return fmt.Errorf("the name %s will not do for Kubernetes; use up to %d small letters, digits and dashes, and begin with a letter", format.Quote(r.Name), longestName)
	case r.Namespace != "" && !labelName.MatchString(r.Namespace):
		return fmt.Errorf("%s is not the name of a namespace", format.Quote(r.Namespace))
	case !imageName.MatchString(r.Image):
		return fmt.Errorf("%s is not the name of an image", format.Quote(r.Image))
	case r.StorageClass != "" && !domainName.MatchString(r.StorageClass):
		return fmt.Errorf("%s is not the name of a storage class", format.Quote(r.StorageClass))
	case r.Inputs.Claim != "" && !domainName.MatchString(r.Inputs.Claim):
		return fmt.Errorf("%s is not the name of a volume claim", format.Quote(r.Inputs.Claim))
	}
	_, err := ParseSize(r.Storage)
	return err
}
