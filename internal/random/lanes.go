package random

// Lanes is a group of a run's trials. A key for it gives each trial the numbers
// that it would get among all, so that grouping changes no result.
type Lanes struct {
	First  int // a multiple of LaneStep
	Count  int
	Trials int // of the run
}

// LaneStep is a whole number of blocks, and of cache lines.
const LaneStep = 8

// Split divides trials into groups that are about as large. There are LaneStep or more in each.
func Split(trials, groups int) []Lanes {
	split := make([]Lanes, groups)
	end := trials
	for g := groups - 1; g >= 0; g-- {
		first := g * (trials / LaneStep) / groups * LaneStep
		split[g] = Lanes{First: first, Count: end - first, Trials: trials}
		end = first
	}
	return split
}

// For returns a key whose Uniforms and Normals fill rows with a number for each
// of the lanes. Numbers that make no such rows are the same for all groups.
func (k Key) For(lanes *Lanes) Key {
	k.lanes = lanes
	return k
}

// UniformsByLane is Uniforms for an out that holds each lane's numbers side by side.
func (k Key) UniformsByLane(out []float64) {
	first := 0
	if k.lanes != nil {
		first = len(out) / k.lanes.Count * k.lanes.First
	}
	uniforms(out, k, uint32(first/blockWords))
}

func (k Key) firstLane() int {
	if k.lanes == nil {
		return 0
	}
	return k.lanes.First
}

// byRows goes from the last row to the first, since a row that starts within a block spills into the one before.
func (l *Lanes) byRows(out []float64, k Key, normal bool) {
	if len(out)%l.Count != 0 {
		generate(out, k, 0, normal)
		return
	}
	for row := len(out)/l.Count - 1; row >= 0; row-- {
		first := row*l.Trials + l.First
		generate(out[row*l.Count-first%blockWords:(row+1)*l.Count], k, uint32(first/blockWords), normal)
	}
}

// generate takes a flag, since calling a function value would move every out to the heap.
func generate(out []float64, k Key, firstBlock uint32, normal bool) {
	if normal {
		normals(out, k, firstBlock)
	} else {
		uniforms(out, k, firstBlock)
	}
}
