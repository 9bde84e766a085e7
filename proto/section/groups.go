package section

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
)

// Groups names sets of agents. A group's name stands for its members wherever
// agents are named, and so does a run of numbers such as 0..9.
type Groups map[string][]Name

// maxNamed bounds the names that one list may stand for.
const maxNamed = 1_000_000

var numberRun = regexp.MustCompile(`^(\d{1,9}) ?\.\. ?(\d{1,9})$`)

// Expand replaces each group and each run by its agents, of whom it keeps one copy.
func (g Groups) Expand(names []Name) ([]Name, error) {
	if !slices.ContainsFunc(names, g.standsForSeveral) {
		return names, nil
	}
	var agents []Name
	seen := map[Name]bool{}
	for _, name := range names {
		members, err := g.members(name)
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			if !seen[member] {
				seen[member] = true
				agents = append(agents, member)
			}
		}
		if len(agents) > maxNamed {
			return nil, fmt.Errorf("the list names more than the limit of %d agents", maxNamed)
		}
	}
	return agents, nil
}

func (g Groups) standsForSeveral(name Name) bool {
	_, isGroup := g[string(name)]
	return isGroup || numberRun.MatchString(string(name))
}

func (g Groups) members(name Name) ([]Name, error) {
	if members, isGroup := g[string(name)]; isGroup {
		return members, nil
	}
	ends := numberRun.FindStringSubmatch(string(name))
	if ends == nil {
		return []Name{name}, nil
	}
	first, _ := strconv.Atoi(ends[1]) // nine digits always fit
	last, _ := strconv.Atoi(ends[2])
	if first > last || last-first >= maxNamed {
		return nil, fmt.Errorf("the run %s must rise, and hold at most %d agents", name, maxNamed)
	}
	members := make([]Name, 0, last-first+1)
	for k := first; k <= last; k++ {
		members = append(members, Name(strconv.Itoa(k)))
	}
	return members, nil
}

// Check refuses groups that are empty or ambiguous, or name agents that the graph lacks.
func (g Groups) Check(agents []string) error {
	if len(g) == 0 {
		return nil
	}
	places := placesOf(agents)
	for _, group := range slices.Sorted(maps.Keys(g)) {
		if _, taken := places[Name(group)]; taken || group == defaultKey {
			return Errorf(group, "a group cannot be called %s, or have the name of an agent", defaultKey)
		}
		if len(g[group]) == 0 {
			return Errorf(group, "the group is empty")
		}
		for _, member := range g[group] {
			if _, known := places[member]; !known {
				return Within(group, Unknown("agent", string(member), agents))
			}
		}
	}
	return nil
}

func placesOf(agents []string) map[Name]int {
	places := make(map[Name]int, len(agents))
	for k, name := range agents {
		places[Name(name)] = k
	}
	return places
}
