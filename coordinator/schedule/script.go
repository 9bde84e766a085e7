package schedule

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// script holds the episodes of a fault.Script, so that those of any moment are quick to find.
type script struct {
	timed    bool
	episodes []episode       // by start
	edges    []time.Duration // every start and end, in order
}

type episode struct {
	part       *part
	start, end time.Duration
	// reach is the latest end of the episodes that binary search would look at from here.
	reach time.Duration
}

func newScript(episodes []episode, timed bool) *script {
	s := &script{timed: timed, episodes: episodes}
	slices.SortStableFunc(episodes, func(a, b episode) int { return cmp.Compare(a.start, b.start) })
	for _, e := range episodes {
		s.edges = append(s.edges, e.start, e.end)
	}
	if s.edges == nil {
		s.edges = []time.Duration{0}
	}
	slices.Sort(s.edges)
	setReach(episodes)
	return s
}

// setReach makes an interval tree of episodes, each half hanging from its middle.
func setReach(episodes []episode) time.Duration {
	if len(episodes) == 0 {
		return 0
	}
	middle := len(episodes) / 2
	episodes[middle].reach = max(episodes[middle].end, setReach(episodes[:middle]), setReach(episodes[middle+1:]))
	return episodes[middle].reach
}

// at returns each part that acts at t once, in the order of the parts.
func (s *script) at(t time.Duration) []*part {
	parts := appendActing(nil, s.episodes, t)
	slices.SortFunc(parts, byPosition)
	return slices.Compact(parts)
}

func appendActing(parts []*part, episodes []episode, t time.Duration) []*part {
	middle := len(episodes) / 2
	if len(episodes) == 0 || episodes[middle].reach <= t || episodes[0].start > t {
		return parts
	}
	if e := episodes[middle]; e.start <= t && t < e.end {
		parts = append(parts, e.part)
	}
	return appendActing(appendActing(parts, episodes[:middle], t), episodes[middle+1:], t)
}

// after returns the next start or end. A nil script has none.
func (s *script) after(t time.Duration) time.Duration {
	if s == nil {
		return never
	}
	i := sort.Search(len(s.edges), func(i int) bool { return s.edges[i] > t })
	if i == len(s.edges) {
		return never
	}
	return s.edges[i]
}
