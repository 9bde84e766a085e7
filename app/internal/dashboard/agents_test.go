package dashboard

import (
	"math"
	"slices"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
)

func TestWorstAgentsAndHosts(t *testing.T) {
	errors := slices.Repeat([]float64{0.001}, 40)
	errors[4] = math.NaN()
	errors[5] = 0.1
	errors[20] = 0.019
	errors[21] = 0.001
	errors[39] = math.Inf(1)
	a := agentsOf(graph.Numbered(40), errors, 20, map[string]string{"host 7": "silent"})
	want := []agent{{"39", "39", 19, "+Inf dB"}, {"5", "5", 2, "−10.0 dB"}, {"20", "20", 10, "−17.2 dB"}, {"0", "0", 0, "−30.0 dB"}}
	if !slices.Equal(a.Worst, want) {
		t.Errorf("the worst agents are %v", a.Worst)
	}
	var hosts []string
	for _, h := range a.Hosts[:4] {
		hosts = append(hosts, h.Trouble+h.Error)
	}
	if len(a.Hosts) != maxHosts || !slices.Equal(hosts, []string{"silent−30.0 dB", "+Inf dB", "−10.0 dB", "−20.0 dB"}) {
		t.Errorf("the hosts are %v", a.Hosts)
	}
	if none := agentsOf(graph.Numbered(3), nil, 1, nil); none.Worst != nil || none.Hosts != nil {
		t.Errorf("without errors, and on one host, there are %+v", none)
	}
}
