package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto"
)

// How many hosts and agents are listed under the network.
const (
	maxHosts     = 12
	worstOfSmall = 4
	worstOfLarge = 10
)

// agents says where the agents live, and which of them do worst.
type agents struct {
	HostCount int `json:"host_count"`
	// Hosts is empty if there is only one. Of too many, it has those in trouble, and then the worst.
	Hosts []host  `json:"hosts,omitempty"`
	Worst []agent `json:"worst,omitempty"`
	// Each has all agents, if the network is small enough to be drawn.
	Each []agent `json:"each,omitempty"`
}

type host struct {
	Number  int    `json:"number"`
	Agents  string `json:"agents"`
	Error   string `json:"error"`   // the mean of its agents'
	Trouble string `json:"trouble"` // its health, unless it is well

	msd float64
}

type agent struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Host  int    `json:"host"`
	Error string `json:"error"`
}

// agentsOf takes each agent's MSD, which is NaN for one that is down, or none at all.
func agentsOf(names []string, errors []float64, hosts int, unhealthy map[string]string) agents {
	placement := proto.Placement{Agents: len(names), Hosts: min(max(hosts, 1), len(names))}
	if len(errors) != len(names) {
		errors = slices.Repeat([]float64{math.NaN()}, len(names))
	}
	describe := func(k int) agent {
		return agent{names[k], format.Printable(names[k]), int(placement.Host(k)), decibels(errors[k])}
	}
	a, worst := agents{HostCount: placement.Hosts}, worstOfLarge
	if len(names) <= figure.MaxDrawnAgents {
		worst = worstOfSmall
		for k := range names {
			a.Each = append(a.Each, describe(k))
		}
	}
	for _, k := range largest(errors, worst) {
		a.Worst = append(a.Worst, describe(k))
	}
	if placement.Hosts > 1 {
		a.Hosts = hostsOf(placement, errors, unhealthy)
	}
	return a
}

// largest returns the places of the n largest values that are not NaN, in falling order.
func largest(values []float64, n int) (places []int) {
	for k, value := range values {
		at, _ := slices.BinarySearchFunc(places, value, func(place int, value float64) int {
			return cmp.Or(cmp.Compare(value, values[place]), -1) // the first of equals stays first
		})
		if at < n && !math.IsNaN(value) {
			places = slices.Insert(places, at, k)
			places = places[:min(len(places), n)]
		}
	}
	return places
}

func hostsOf(placement proto.Placement, errors []float64, unhealthy map[string]string) (hosts []host) {
	for number := range proto.Member(placement.Hosts) {
		first, end := placement.Range(number)
		var sum, count float64
		for _, msd := range errors[first:end] {
			if !math.IsNaN(msd) {
				sum += msd
				count++
			}
		}
		hosts = append(hosts, host{int(number), format.Count(end-first, "agent"), decibels(sum / count), unhealthy[number.String()], sum / count})
	}
	if len(hosts) > maxHosts {
		slices.SortStableFunc(hosts, func(a, b host) int { return cmp.Or(cmp.Compare(b.Trouble, a.Trouble), cmp.Compare(b.msd, a.msd)) })
	}
	return hosts[:min(len(hosts), maxHosts)]
}

// decibels is empty for NaN.
func decibels(msd float64) string {
	if math.IsNaN(msd) {
		return ""
	}
	return strings.ReplaceAll(fmt.Sprintf("%.1f dB", curve.Decibels(msd)), "-", "−")
}
