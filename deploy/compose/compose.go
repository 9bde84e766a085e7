// Package compose writes docker compose files, and holds what a coordinator
// must know when it runs in one. One file serves Compose 1.29 and all later.
//
// It is not a supported API.
package compose

import (
	_ "embed" // for the template
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/psimesh/psimesh/proto"
)

// MaxBrokers is more nodes than one machine has any use for.
const MaxBrokers = 9

// Stack is the shape of a deployment. Its paths are relative to the file.
type Stack struct {
	Scenario  string   // a file or a bundled example
	Agents    []string // their names, if known
	Hosts     int
	Replicas  bool // the hosts are copies of one service, and take any slot
	Brokers   int
	Image     string // one that is not ours to build
	Build     string // the folder to build ours from, if any
	Tag       string // of a Packed in that folder; empty for psimesh's source
	AllowExec bool
}

//go:embed compose.yml.tmpl
var layout string

type service struct {
	Name  string
	Slot  int
	Holds string
}

// File returns the text of the compose file.
func (s Stack) File() (string, error) {
	if strings.ContainsAny(s.Scenario, "${}") {
		return "", fmt.Errorf("the path %q has a $ or a brace, which Compose would misread; rename it", s.Scenario)
	}
	brokers := []string{"broker"}
	if s.Brokers > 1 {
		brokers = nil
		for i := range s.Brokers {
			brokers = append(brokers, "broker-"+strconv.Itoa(i))
		}
	}
	t := template.Must(template.New("").Funcs(template.FuncMap{
		"quote":   strconv.Quote,
		"literal": func(text string) string { return strconv.Quote(strings.ReplaceAll(text, "$", "$$")) },
		"at":      func(port string) string { return strings.Join(brokers, port+",") + port },
	}).Parse(layout))
	var text strings.Builder
	count := strconv.Itoa(s.Hosts)
	if s.Replicas {
		count = "${PSIMESH_HOSTS:-" + count + "}"
	}
	err := t.Execute(&text, map[string]any{
		"Stack": s, "Brokers": brokers, "Hosts": s.hosts(), "Count": count, "Build": explicit(s.Build),
		"Scenario": "${PSIMESH_SCENARIO:-" + explicit(s.Scenario) + "}", "ScenarioDir": scenarioDir, "ProjectDir": projectDir, "FilesDir": filesDir, "Marker": marker,
		"HealthSeconds": 2 * (s.Hosts + s.Brokers + 2),
	})
	return text.String(), err
}

// explicit starts a relative path with a dot, by which Compose 1.29 knows it.
func explicit(path string) string {
	if filepath.IsLocal(path) && path != "." {
		return "./" + filepath.ToSlash(path)
	}
	return filepath.ToSlash(path)
}

var hostName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$`)

// FirstHost returns the name of the service that holds the first agents.
func (s Stack) FirstHost() string { return s.hosts()[0].Name }

// hosts names a container after its agent if each has one, and all names can be used.
func (s Stack) hosts() []service {
	if s.Replicas {
		return []service{{Name: "host"}}
	}
	byAgent := s.Hosts == len(s.Agents) && !slices.ContainsFunc(s.Agents, func(name string) bool { return !hostName.MatchString(name) })
	placement, hosts := proto.Placement{Agents: len(s.Agents), Hosts: s.Hosts}, make([]service, s.Hosts)
	for slot := range hosts {
		hosts[slot] = service{Name: "host-" + strconv.Itoa(slot), Slot: slot}
		switch first, end := placement.Range(proto.Member(slot)); {
		case byAgent:
			hosts[slot].Name = "agent-" + s.Agents[slot]
		case end == first+1:
			hosts[slot].Holds = fmt.Sprintf("agent %q", s.Agents[first])
		case end > first:
			hosts[slot].Holds = fmt.Sprintf("agents %q to %q", s.Agents[first], s.Agents[end-1])
		}
	}
	return hosts
}
