package cost

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Measurer is a task whose data say which agents there are, and for how long they run.
type Measurer interface {
	// Measured names the agents that have data.
	Measured(section.Files) ([]string, error)
	// Rounds returns how many rounds the data last.
	Rounds(section.Files) (int, error)
}

// Series has each agent track its own column d of a table, with the risk
// J_k(w) = (d − w)²/2. In a gap the agent has only its neighbours to go by.
type Series struct {
	Data          SeriesData    `json:"data" doc:"the table" required:"true"`
	NoiseVariance section.Range `json:"noise_variance" doc:"of Gaussian noise added to each reading: one number, or a range that each agent draws from"`
	Hold          int           `json:"hold" min:"1" max:"1000000" doc:"the rounds that each row lasts"`
	Repeat        bool          `json:"repeat,omitempty" doc:"start the table again when it ends"`
}

// SeriesData names a table of readings.
type SeriesData struct {
	File section.File `json:"file" doc:"one row for each time, and one column for each agent, headed by its name" required:"true"`
}

// Validate implements section.Validator.
func (s *Series) Validate() error { return checkVariance("noise_variance", s.NoiseVariance) }

// Measured implements Measurer.
func (s *Series) Measured(files section.Files) (names []string, err error) {
	err = s.Data.read(files, func(t *format.Table, sensors []int) error {
		names = pick(t.Names(), sensors)
		return nil
	})
	return names, err
}

// Rounds implements Measurer.
func (s *Series) Rounds(files section.Files) (rounds int, err error) {
	err = s.Data.read(files, func(t *format.Table, _ []int) error {
		for t.Next() {
			rounds += s.Hold
		}
		if t.Err() == nil && rounds == 0 {
			return format.Errorf(t.Name, 0, "the table has no rows")
		}
		return t.Err()
	})
	return rounds, err
}

// read calls use with the table and those of its columns that may be sensors.
func (d SeriesData) read(files section.Files, use func(t *format.Table, sensors []int) error) error {
	file, err := files.Open(d.File)
	if err != nil {
		return section.Within("data.file", err)
	}
	defer file.Close()
	t, err := format.NewTable(file, string(d.File), format.Options{})
	if err != nil {
		return section.Within("data.file", err)
	}
	var sensors []int
	clock := t.Find("time", "timestamp", "date", "datetime")
	for column, name := range t.Names() {
		if t.Numeric(column) && name != "" && column != clock {
			sensors = append(sensors, column)
		}
	}
	return section.Within("data.file", use(t, sensors))
}

// Split implements learn.Task. A shard holds the noise variance and then the readings.
func (s *Series) Split(setting learn.Setting) (*learn.Problem, error) {
	shards := make([]learn.Shard, len(setting.Names))
	for k := range shards {
		shards[k] = learn.Shard{Dim: 1, Values: []float64{drawFrom(s.NoiseVariance, setting, "noise", k)}}
	}
	problem := &learn.Problem{Shards: shards, Columns: []string{"noise_variance", "gaps"}}
	problem.Describe = func(k int) []float64 {
		readings := shards[k].Values[1:]
		return []float64{shards[k].Values[0], float64(len(readings) - len(slices.DeleteFunc(slices.Clone(readings), math.IsNaN)))}
	}
	rows, needed := 0, (cmp.Or(setting.Rounds, math.MaxInt)-1)/s.Hold+1 // 0 rounds is forever
	err := s.Data.read(setting.Files, func(t *format.Table, sensors []int) error {
		columns, err := matchSensors(t, sensors, setting.Names)
		if err != nil {
			return err
		}
		problem.Notes = t.Notes
		return t.Numbers(columns, true, func(block []float64) error {
			for row := range slices.Chunk(block, len(shards)) {
				for k := 0; k < len(row) && rows < needed; k++ {
					shards[k].Values = append(shards[k].Values, row[k])
				}
				rows++
			}
			if min(rows, needed)*len(shards) > MaxValues {
				return format.Errorf(t.Name, 0, "the run would use more than the limit of %d readings; lower rounds", MaxValues)
			}
			return nil
		})
	})
	switch {
	case err != nil:
		return nil, err
	case rows == 0:
		return nil, section.Within("data.file", format.Errorf(string(s.Data.File), 0, "the table has no rows"))
	case rows < needed && !s.Repeat:
		return nil, section.Errorf("data.file", "the table ends before the run does; set rounds: %d, or repeat: true", rows*s.Hold)
	}
	return problem, nil
}

// matchSensors returns each agent's column, and adds to the table's notes.
func matchSensors(t *format.Table, sensors []int, agents []string) ([]int, error) {
	names := pick(t.Names(), sensors)
	places, note := matchAgents(names, agents)
	columns := slices.Repeat([]int{-1}, len(agents))
	var unused []string
	for i, k := range places {
		switch {
		case k < 0:
			unused = append(unused, names[i])
		case columns[k] >= 0:
			return nil, format.Errorf(t.Name, 0, "two columns are named %s; rename one", format.Quote(names[i]))
		default:
			columns[k] = sensors[i]
		}
	}
	if lacking := pick(agents, where(columns, func(column int) bool { return column < 0 })); len(lacking) > 0 {
		return nil, format.Errorf(t.Name, 0, "there is no column of numbers for %s: %s; the table has %s", format.Count(len(lacking), "agent"), format.List(lacking), format.List(names))
	}
	if len(unused) > 0 {
		note = fmt.Sprintf("left out %s that no agent is named after: %s", format.Count(len(unused), "column"), format.List(unused))
	}
	if note != "" {
		t.Notes = append(t.Notes, format.Printable(t.Name)+": "+note)
	}
	return columns, nil
}

// Cost implements learn.Task.
func (s *Series) Cost(shard learn.Shard) (learn.Cost, error) {
	if len(shard.Values) < 2 || s.Hold < 1 {
		return nil, errShard
	}
	return &seriesCost{noiseScale: math.Sqrt(shard.Values[0]), readings: shard.Values[1:], hold: s.Hold}, nil
}

type seriesCost struct {
	noiseScale float64
	readings   []float64
	hold       int
}

func (c *seriesCost) reading(round int) float64 {
	return c.readings[max(round-1, 0)/c.hold%len(c.readings)]
}

func (c *seriesCost) Gradient(s *learn.Step, w, out learn.Mat) error {
	reading := c.reading(s.Round)
	if math.IsNaN(reading) {
		clear(out.V)
		return nil
	}
	noise := s.Scratch(1).V
	s.Normals(noise)
	for lane, z := range noise {
		out.V[lane] = w.V[lane] - (reading + float64(c.noiseScale*z))
	}
	return nil
}

func (c *seriesCost) Target(round int, out []float64) bool {
	out[0] = c.reading(round)
	return !math.IsNaN(out[0])
}

func (*seriesCost) StableStep() float64 { return 2 }
