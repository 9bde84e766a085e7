package exec

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/random"
)

// job is one agent's request in the array encoding, for all its trials.
type job struct {
	moment
	agent, agents int
	name          string
	seed          uint64
	widths        []int
	arrays        []array
	done          chan error
}

// moment is what all jobs of a batch share, besides the shapes of their arrays.
type moment struct {
	Op       string  `json:"op"`
	Round    int     `json:"round"`
	Exchange int     `json:"exchange"`
	Draw     int     `json:"draw"`
	Expected bool    `json:"expected"`
	StepSize float64 `json:"step_size,omitempty"`
}

// array is one agent's part of an array of the batch. Its numbers are those of its parts in turn.
type array struct {
	name   string
	access access
	shape  []int
	parts  [][]float64
}

// access says what the program does with an array.
type access string

const (
	reads   access = "read"
	writes  access = "write"
	updates access = "update"
)

// Draws are the keys that ask the engine for random numbers.
type Draws struct {
	Normals  int `json:"normals,omitempty" min:"0" max:"2000000" doc:"with arrays, how many standard normal numbers to draw for each agent, trial and request"`
	Uniforms int `json:"uniforms,omitempty" min:"0" max:"2000000" doc:"likewise, of numbers uniform on (0, 1)"`
}

func newJob(s *learn.Step, op string, agents int) *job {
	const mostArrays = 6 // of a usual job
	seeds := random.NewKey(s.Seed, "exec."+op).At(s.Agent, s.Exchange<<24|s.Draw, s.Round).Rand()
	return &job{
		moment: moment{Op: op, Round: s.Round, Exchange: s.Exchange, Draw: s.Draw},
		agent:  s.Agent, agents: agents, seed: seeds.Uint64() >> 11,
		arrays: make([]array, 0, mostArrays), done: make(chan error, 1),
	}
}

func (j *job) add(name string, access access, shape []int, parts ...[]float64) {
	j.arrays = append(j.arrays, array{name, access, shape, parts})
}

// addStack adds the rows of all the mats as one array.
func (j *job) addStack(name string, access access, mats ...learn.Mat) {
	rows, parts := 0, make([][]float64, len(mats))
	for i, m := range mats {
		rows += m.Dim
		parts[i] = m.V
	}
	j.add(name, access, []int{rows, mats[0].Lanes}, parts...)
}

func (j *job) addDraws(s *learn.Step, d Draws) {
	if d.Normals > 0 {
		normals := s.Scratch(d.Normals)
		s.Normals(normals.V)
		j.addStack("normals", reads, normals)
	}
	if d.Uniforms > 0 {
		uniforms := s.Scratch(d.Uniforms)
		s.Uniforms(uniforms.V)
		j.addStack("uniforms", reads, uniforms)
	}
}

func (a array) size() int {
	size := 1
	for _, length := range a.shape {
		size *= length
	}
	return size
}

func (j *job) size() (numbers int) {
	for _, a := range j.arrays {
		numbers += a.size()
	}
	return numbers
}

// fits reports whether two jobs can share a batch.
func (j *job) fits(other *job) bool {
	return j.moment == other.moment && slices.EqualFunc(j.arrays, other.arrays, func(a, b array) bool {
		return a.name == b.name && slices.Equal(a.shape, b.shape)
	})
}

// earlier orders jobs so that agents that lag are served first, and so rejoin the others' batches.
func earlier(a, b moment) int {
	late := func(m moment) int { return slices.Index([]string{"combine", "score"}, m.Op) }
	return cmp.Or(a.Round-b.Round, a.Exchange-b.Exchange, late(a)-late(b), a.Draw-b.Draw)
}

// nanError is a NaN that the program made out of ordinary numbers.
func (j *job) nanError(a array, at int) error {
	place := ""
	if axes := len(a.shape); axes >= 2 {
		trials := a.shape[axes-1]
		place = fmt.Sprintf(" in trial %d, at entry %d", at%trials, at/trials%a.shape[axes-2])
	}
	return fmt.Errorf("gave the first NaN: in %q of a %s request%s, although all that it was given is finite", a.name, j.Op, place)
}

// ordinary reports whether nothing that the program was given has blown up.
// Otherwise a NaN is the run's divergence, which the coordinator reports.
func (j *job) ordinary() bool {
	const blownUp = 1e15
	for _, a := range j.arrays {
		if a.access == writes || a.name == "weights" || a.name == "own_weight" { // those are NaN beside blocks
			continue
		}
		for _, part := range a.parts {
			if slices.ContainsFunc(part, func(x float64) bool { return !(math.Abs(x) < blownUp) }) {
				return false
			}
		}
	}
	return true
}
