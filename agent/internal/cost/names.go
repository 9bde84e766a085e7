package cost

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
)

// matchAgents returns the agent, or −1, that each of a table's names stands for.
//
// Where the agents are merely numbered from 0, as in a generated graph, and the
// table has as many names of its own, they are matched in order, and the note says so.
func matchAgents(names, agents []string) (places []int, note string) {
	byName, numbered := make(map[string]int, len(agents)), len(names) == len(agents)
	for k, agent := range agents {
		byName[agent] = k
		numbered = numbered && agent == strconv.Itoa(k)
	}
	places, known := make([]int, len(names)), 0
	var numbers []int
	for i, name := range names {
		if k, ok := byName[name]; ok {
			places[i] = k
			known++
		} else {
			places[i] = -1
		}
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	fromOne := len(numbers) == len(agents) && slices.Min(numbers) == 1 && slices.Max(numbers) == len(agents)
	if !numbered || known > 0 && !fromOne {
		return places, ""
	}
	order := num.UpTo(len(names))
	if len(numbers) == len(names) {
		slices.SortStableFunc(order, func(a, b int) int { return numbers[a] - numbers[b] })
	}
	for k, i := range order {
		places[i] = k
	}
	return places, fmt.Sprintf("agents 0 to %d stand for %s, in that order", len(agents)-1, format.List(pick(names, order)))
}

// where returns the indices of the items for which holds is true.
func where[T any](items []T, holds func(T) bool) (indices []int) {
	for i, item := range items {
		if holds(item) {
			indices = append(indices, i)
		}
	}
	return indices
}

func pick[T any](items []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = items[index]
	}
	return picked
}

// dictionary numbers words in the order in which they first appear.
type dictionary struct {
	words   []string
	numbers map[string]int
}

func (d *dictionary) number(word string) int {
	n, known := d.numbers[word]
	if !known {
		if d.numbers == nil {
			d.numbers = map[string]int{}
		}
		word = strings.Clone(word) // or it would keep its whole row alive
		n = len(d.words)
		d.numbers[word] = n
		d.words = append(d.words, word)
	}
	return n
}
