package network_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/plan"
)

// files are a scenario's inputs, by name.
type files map[string]string

func makePlan(t *testing.T, text string, inputs files) (*planner.Plan, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, contents := range inputs {
		if err := os.WriteFile(name, []byte(contents), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	d, err := scenario.Read(strings.NewReader(text), "s.yaml")
	if err != nil {
		return nil, err
	}
	s, err := d.Decode(agent.AllKinds(agent.Kinds{}, false))
	if err != nil {
		return nil, err
	}
	return planner.Make(t.Context(), s, planner.Options{Files: scenario.Disk{}})
}

func mustPlan(t *testing.T, text string, inputs files) *planner.Plan {
	t.Helper()
	p, err := makePlan(t, text, inputs)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return p
}

// matrix prints a figure of each link, with a row for each sender.
func matrix(p *planner.Plan, figure func(plan.Channel) float64) string {
	var rows []string
	for from := range p.Agents {
		cells := slices.Repeat([]string{"-"}, len(p.Agents))
		for to, receiver := range p.Agents {
			if i := slices.Index(receiver.Neighbours, from); i >= 0 {
				cells[to] = fmt.Sprintf("%.4g", figure(receiver.Channels[i]))
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, " | ")
}

func millis(c plan.Channel) float64   { return 1000 * c.Latency }
func megabits(c plan.Channel) float64 { return c.Bandwidth / 1e6 }

const four = "graph: {kind: complete, agents: 4}\ngroups: {a: [0, 1], b: [2, 3], odd: [1, 3]}\n"

func TestTheEntryThatFitsALinkBestHolds(t *testing.T) {
	for latency, want := range map[string]string{
		"7ms":                                   "- 7 7 7 | 7 - 7 7 | 7 7 - 7 | 7 7 7 -",
		"{within: 1ms, between: {a: {b: 9ms}}}": "- 1 9 9 | 1 - 9 9 | 9 9 - 1 | 9 9 1 -",
		"{within: 1ms, between: {a: {b: 9ms}, b: {a: 5ms}}}":    "- 1 9 9 | 1 - 9 9 | 5 5 - 1 | 5 5 1 -",
		"{within: 1ms, between: {a: {b: 9ms, a: 2ms}}}":         "- 2 9 9 | 2 - 9 9 | 9 9 - 1 | 9 9 1 -",
		"{within: 1ms, default: 8ms}":                           "- 1 8 8 | 1 - 8 1 | 8 8 - 1 | 8 1 1 -", // any shared group
		"{default: 8ms, between: {a: {b: 9ms}, 0: {b: 3ms}}}":   "- 8 3 3 | 8 - 9 9 | 3 9 - 8 | 3 9 8 -",
		"{default: 8ms, between: {0: {b: 3ms}, 3: {0: 4ms}}}":   "- 8 3 4 | 8 - 8 8 | 3 8 - 8 | 4 8 8 -",
		"{default: 8ms, between: {0..2: {3: 2ms}}}":             "- 8 8 2 | 8 - 8 2 | 8 8 - 2 | 2 2 2 -",
		"{default: 8ms, between: {a: {2: 3ms}, odd: {2: 3ms}}}": "- 8 3 8 | 8 - 3 8 | 3 3 - 3 | 8 8 3 -", // an overlap that agrees
	} {
		if got := matrix(mustPlan(t, four+"network: {latency: "+latency+"}", nil), millis); got != want {
			t.Errorf("%s gives\n%s, want\n%s", latency, got, want)
		}
	}
	p := mustPlan(t, four+"network: {bandwidth: {within: 1Gbit/s, between: {a: {b: 2MB/s}}}}", nil)
	if got, want := matrix(p, megabits), "- 1000 16 16 | 1000 - 16 16 | 16 16 - 1000 | 16 16 1000 -"; got != want {
		t.Errorf("the bandwidths are %s, want %s", got, want)
	}
}

func TestDevicesAreSetByAgentAndGroup(t *testing.T) {
	p := mustPlan(t, four+"network: {compute: {default: 10ms, b: 20ms, 3: 1s}, uplink: {a: 1Mbit/s, b: 2Mbit/s}, downlink: 1kB/s}", nil)
	for k, want := range []plan.Device{{Compute: 0.01, Uplink: 1e6}, {Compute: 0.01, Uplink: 1e6}, {Compute: 0.02, Uplink: 2e6}, {Compute: 1, Uplink: 2e6}} {
		want.Downlink = 8000
		if p.Agents[k].Device != want {
			t.Errorf("agent %d has %+v, want %+v", k, p.Agents[k].Device, want)
		}
	}
}

func TestARangeIsDrawnOnceForBothDirections(t *testing.T) {
	const text = "graph: {kind: complete, agents: 30}\nnetwork: {latency: {default: [10ms, 30ms]}}\n"
	p, sum := mustPlan(t, text, nil), 0.0
	for to, receiver := range p.Agents {
		for i, from := range receiver.Neighbours {
			there, back := receiver.Channels[i], p.Agents[from].Channels[slices.Index(p.Agents[from].Neighbours, to)]
			if there != back || millis(there) < 10 || millis(there) > 30 {
				t.Fatalf("%d to %d has %v, and back %v", from, to, there, back)
			}
			sum += millis(there)
		}
	}
	if mean := sum / (30 * 29); math.Abs(mean-20) > 1 { // 3.6 standard errors
		t.Errorf("the mean is %g ms", mean)
	}
	if matrix(p, millis) == matrix(mustPlan(t, text+"seed: 2", nil), millis) {
		t.Error("another seed draws the same")
	}
}

const (
	named     = "graph: {file: g.edges}\n"
	triangle  = "ams fra\nams sfo\nfra sfo\n"
	uneven    = "- 10 70 | 12 - 80 | 72 82 -"
	symmetric = "- 10 70 | 10 - 80 | 70 80 -"
)

func TestMeasurementsAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct{ name, keys, contents, want string }{
		{"m.txt", "unit: ms", "0 10 70\n12 0 80\n72 82 0\n", uneven},
		{"m.txt", "unit: s, round_trip: true", "0\t0.02\t0.14\n0.024\t0\t0.16\n0.144\t0.164\t0", uneven},
		{"m.csv", "unit: us", "0,1e4,7e4\r\n12000,0,80000\r\n72000,82000,0\r\n", uneven},
		{"m.csv", "unit: ms", "\ufeff,sfo,ams,fra\nfra,80,12,0.3\nsfo,0.2,72,82\nams,70,0.1,10\n", uneven},
		{"m.csv", "unit: ms", "ams,fra,sfo\n0,10,70\n12,0,80\n72,82,0\n", uneven},
		{"m.csv", "unit: ms", "from;ams;fra;sfo\nams;0;10,0;70,0\nfra;12,0;0;80,0\nsfo;72,0;82,0;0\n", uneven},
		{"m.csv", "unit: ms", ",ams,fra,syd,sfo\nams,0,10,1,70\nfra,12,0,1,80\nsyd,1,1,0,1\nsfo,72,82,1,0\n", uneven},
		{"m.csv", "unit: ms", ",ams,fra,sfo\nams,,10,70\nfra,12,,80\nsfo,72,82,\n", uneven},
		{"m.csv", "unit: ms", ",ams,fra,sfo\nams,-,10,70\nfra,12,-,80\nsfo,72,82,-\n", uneven},
		{"m.txt", "unit: ms", "nan 10 70\n12 nan 80\n72 82 nan\n", uneven},
		{"m.csv", "unit: ms", ",ams,fra,sfo\nams,,10,70\nfra,,,80\nsfo,,,\n", symmetric},
		{"m.txt", "unit: ms", "0 0 0\n10 0 0\n70 80 0\n", symmetric},
		{"m.csv", "unit: ms, default: 99ms", ",ams,fra,sfo\nams,0,10,70\nfra,12,0,\nsfo,NaN,82,0\n", "- 10 70 | 12 - 99 | 99 82 -"},
		{"m.txt", "unit: ms, between: {ams: {sfo: 5ms}}", "0 10 70\n12 0 80\n72 82 0\n", "- 10 5 | 12 - 80 | 5 82 -"},
		{"m.csv", "unit: ms, attribute: ping", "source,target,ping\nsfo,fra,80\nams,fra,10\nams,sfo,70\n", symmetric},
		{"m.csv", "unit: ms, attribute: ping", "source,target,ping\nams,fra,10\nfra,ams,12\nams,sfo,70\nsfo,ams,72\nfra,sfo,80\nsfo,fra,82\n", uneven},
		{"m.csv", "unit: ms, attribute: ping", "source,target,ping\nams,fra,8\nams,fra,12\nams,sfo,70\nfra,sfo,80\n", symmetric},
		{"m.csv", "unit: ms, attribute: ping, default: 80ms", "source,target,ping\nams,fra,10\nams,sfo,70\nfra,sfo,\n", symmetric},
		{"m.csv", "unit: ms, attribute: ping, default: 80ms", "source,target,ping\nams,fra,0\nams,sfo,70\n", "- 0 70 | 0 - 80 | 70 80 -"},
		{"m.edges", "unit: ms, default: 80ms", "ams fra 10\nams sfo 70\n", symmetric},
	} {
		p, err := makePlan(t, named+fmt.Sprintf("network: {latency: {file: %s, %s}}", c.name, c.keys), files{"g.edges": triangle, c.name: c.contents})
		if err != nil {
			t.Errorf("%q: %v", c.contents, err)
		} else if got := matrix(p, millis); got != c.want {
			t.Errorf("%q gives %s, want %s", c.contents, got, c.want)
		}
	}
	p := mustPlan(t, named+"network: {bandwidth: {file: m.txt, unit: MB/s, default: 1Mbit/s}}", files{"g.edges": triangle, "m.txt": "0 1 2\n3 0 0\n5 6 0\n"})
	if got, want := matrix(p, megabits), "- 8 16 | 24 - 1 | 40 48 -"; got != want {
		t.Errorf("the bandwidths are %s, want %s", got, want)
	}
}

func TestLatenciesFromDistances(t *testing.T) {
	const gml = `graph [ node [ id 0 label "a" ] node [ id 1 label "b" ] node [ id 2 label "c" ]
		edge [ source 0 target 1 distance 1000 cable 3000 ] edge [ source 1 target 2 distance 200 cable 400 ] ]`
	inputs := files{
		"g.gml": gml, "km.txt": "0 100 0\n100 0 600\n0 600 0\n", "plane.csv": "id,x,y\na,0,0\nb,300,400\nc,300,1400\n",
		// A quarter of the equator, and of a meridian, is 10,007.5 km.
		"globe.csv": "id,lat,lon\na,0,0\nb,0,90\nc,90,0\n",
	}
	for _, c := range []struct{ graph, keys, want string }{
		{"file: g.gml", "", "- 7 - | 7 - 3 | - 3 -"},
		{"file: g.gml", ", attribute: cable", "- 17 - | 17 - 4 | - 4 -"},
		{"file: g.gml", ", file: km.txt", "- 2.5 - | 2.5 - 5 | - 5 -"},
		{"kind: coordinates, file: plane.csv, neighbours: 1", "", "- 4.5 - | 4.5 - 7 | - 7 -"},
		{"kind: coordinates, file: globe.csv, neighbours: 2", "", "- 52.04 52.04 | 52.04 - 52.04 | 52.04 52.04 -"},
	} {
		p := mustPlan(t, fmt.Sprintf("graph: {%s}\nnetwork: {latency: {default: 2ms, per_km: 5us%s}}", c.graph, c.keys), inputs)
		if got := matrix(p, millis); got != c.want {
			t.Errorf("%s%s gives %s, want %s", c.graph, c.keys, got, c.want)
		}
	}
}

func TestSeattle(t *testing.T) {
	path := testkit.Shared(t, "data/traces/seattle_rtt.txt")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	cells := strings.Fields(string(text))
	p := mustPlan(t, fmt.Sprintf("graph: {kind: complete, agents: 99}\nnetwork: {latency: {file: %q, unit: s, round_trip: true}}", path), nil)
	for to, receiver := range p.Agents {
		for i, from := range receiver.Neighbours {
			if got := fmt.Sprintf("%.6g", 2*receiver.Channels[i].Latency); got != cells[99*from+to] {
				t.Fatalf("from %d to %d and back takes %s s, want %s", from, to, got, cells[99*from+to])
			}
		}
	}
	if notes := strings.Join(p.Notes, " "); !strings.Contains(notes, "a latency of 0") {
		t.Errorf("the zeros pass without a note: %s", notes)
	}
}

func TestErrorsNameTheirLineAndCause(t *testing.T) {
	inputs := files{
		"three.txt": "0 1 2\n1 0 2\n1 2 0\n", "wide.txt": "0 1 2\n1 0 2\n", "names.csv": "w,x,y,z\n0,1,1,1\n1,0,1,1\n1,1,0,1\n1,1,1,0\n",
		"minus.txt": "0 1 1 1\n1 0 -1 1\n1 1 0 1\n1 1 1 0\n", "word.csv": "0,1,1,1\n1,0,1,1\n1,slow,0,1\n1,1,1,0\n", "gap.csv": "0,1,1,1\n1,0,1,1\n1,,0,1\n1,1,1,0\n",
	}
	for keys, want := range map[string]string{
		"latency: 20":                       "unit",
		"latency: -1ms":                     "latency",
		"bandwidth: 100":                    "such as 100Mbit/s",
		"latncy: 1ms":                       `"latency"`,
		"compute: {9: 1s}":                  `"9"`,
		"latency: {between: {a: {b: 1ms}}}": `from "1" to "0" has no value`,
		"latency: {default: 1ms, between: {a: {od: 1ms}}}":               `"odd"`,
		"latency: {default: 1ms, between: {a: {2: 3ms}, odd: {2: 4ms}}}": "two entries",
		"latency: {default: 1ms, round_trip: true}":                      "goes with a file",
		"latency: {default: 1ms, unit: ms}":                              "go with a file",
		"latency: {per_km: 5us}":                                         "no distances",
		"latency: {file: three.txt}":                                     "s, ms or us",
		"bandwidth: {file: three.txt, unit: ms}":                         "such as Mbit/s",
		"latency: {file: none.txt, unit: ms}":                            "none.txt",
		"latency: {file: three.txt, unit: ms}":                           "3 rows for 4 agents",
		"latency: {file: wide.txt, unit: ms}":                            "no matrix",
		"latency: {file: names.csv, unit: ms}":                           `does not name the agent "0"`,
		"latency: {file: minus.txt, unit: ms}":                           "row 2, column 3",
		"latency: {file: word.csv, unit: ms}":                            "word.csv, line 3, column 2",
		"latency: {file: gap.csv, unit: ms}":                             `from "2" to "1" has no value`,
	} {
		_, err := makePlan(t, four+"network:\n  jitter: 1ms\n  "+keys+"\n", inputs)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "s.yaml:5:") {
			t.Errorf("%s: got %v, want line 5 and %q", keys, err, want)
		}
	}
}

// A quarter of the equator is 10,007.5 km, which takes 50.04 ms.
func TestDegreesAreNeverTakenForKilometres(t *testing.T) {
	const nodes = `node [ id 0 Longitude 0 Latitude 0 ] node [ id 1 Longitude 90 Latitude 0 ]`
	inputs := files{
		"globe.csv": "id,lat,lon\na,0,0\nb,0,90\n", "island.csv": "id,lat,lon\na,0,0\nb,0,90\nc,0,-135\n",
		"zoo.gml":   "graph [ " + nodes + " edge [ source 0 target 1 ] ]",
		"cable.gml": "graph [ " + nodes + " edge [ source 0 target 1 distance 12000 ] ]",
		"plane.gml": "graph [ node [ id 0 x 0 y 0 ] node [ id 1 x 600 y 800 ] edge [ source 0 target 1 ] ]",
	}
	for text, want := range map[string]string{
		"graph: {file: zoo.gml}":   "- 50.04 | 50.04 -",
		"graph: {file: cable.gml}": "- 60 | 60 -",
		"graph: {file: plane.gml}": "- 5 | 5 -",
		"graph: {kind: coordinates, file: island.csv, radius: 11000, largest_component: true}": "- 50.04 | 50.04 -",
		"graph: {kind: coordinates, file: globe.csv, neighbours: 1}\nweights: projection":      "- 50.04 | 50.04 -",
	} {
		if got := matrix(mustPlan(t, text+"\nnetwork: {latency: {per_km: 5us}}", inputs), millis); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
