package cost

import (
	"cmp"
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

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
	File         section.File   `json:"file" doc:"one row for each time, and one column for each agent, headed by its name" required:"true"`
	SeriesColumn section.Name   `json:"series_column,omitempty" doc:"or, in long form, the column that names each row's agent; the others are a time and a value"`
	Missing      []section.Name `json:"missing,omitempty" doc:"codes that stand for a missing value, such as -999"`
	Layout       format.Layout  `json:"layout,omitzero" doc:"overrides what is told from the table's first rows"`
}

// Validate implements section.Validator.
func (s *Series) Validate() error { return checkVariance("noise_variance", s.NoiseVariance) }

// Measured implements learn.Measurer.
func (s *Series) Measured(files section.Files) (names []string, err error) {
	err = s.Data.read(files, func(t *sensors) error {
		names = t.names
		return nil
	})
	return names, err
}

// Rounds implements learn.Measurer.
func (s *Series) Rounds(files section.Files) (rounds int, err error) {
	err = s.Data.read(files, func(t *sensors) error {
		err := t.each(nil, func([]float64) error {
			rounds += s.Hold
			return nil
		})
		if err == nil && rounds == 0 {
			return format.Errorf(t.Name, 0, "the table has no rows")
		}
		return err
	})
	return rounds, err
}

// Repeats reports whether the data start again when they end.
func (s *Series) Repeats() bool { return s.Repeat }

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
	err := s.Data.read(setting.Files, func(t *sensors) error {
		places, err := t.match(setting.Names)
		if err != nil {
			return err
		}
		extremes := format.NewExtremes(len(places))
		err = t.each(places, func(row []float64) error {
			extremes.Add(row)
			for k := 0; k < len(row) && rows < needed; k++ {
				shards[k].Values = append(shards[k].Values, row[k])
			}
			rows++
			if min(rows, needed)*len(shards) > MaxValues {
				return format.Errorf(t.Name, 0, "the run would use more than the limit of %d readings; lower rounds", MaxValues)
			}
			return nil
		})
		for _, code := range extremes.Codes(setting.Names) {
			t.Notef("%s, and was kept; if it stands for a missing value, set missing: [%s]", code, code.Text)
		}
		problem.Notes = t.Notes
		return err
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
