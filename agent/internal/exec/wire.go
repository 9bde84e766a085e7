package exec

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/section"
)

const useStderr = "stdout is for answers alone, so print anything else to stderr"

// request is one trial of one agent's step.
type request struct {
	Op     string         `json:"op"`
	Agent  int            `json:"agent"`
	Name   string         `json:"name,omitempty"`
	Agents int            `json:"agents,omitempty"`
	Round  int            `json:"round"`
	Trial  int            `json:"trial"`
	Seed   uint64         `json:"seed"`
	Params map[string]any `json:"params"`
	W      vector         `json:"w"`

	Expected   *bool      `json:"expected,omitempty"`
	StepSize   float64    `json:"step_size,omitempty"`
	Gradient   vector     `json:"gradient,omitzero"`
	State      []vector   `json:"state,omitzero"`
	Own        []vector   `json:"own,omitzero"`
	Mixed      []vector   `json:"mixed,omitzero"`
	Neighbours [][]vector `json:"neighbours,omitzero"`
}

// answer has a field for each key that any answer may hold.
type answer struct {
	Gradient vector   `json:"gradient"`
	W        vector   `json:"w"`
	Send     []vector `json:"send"`
	State    []vector `json:"state"`

	text []byte
}

// ask completes a request for each trial, and hands each answer to take.
func (p *Program) ask(s *learn.Step, op string, numbers int, fill func(*request), take func(trial int, a answer) error) error {
	child, err := p.running()
	if err != nil {
		return err
	}
	params := p.Params
	if params == nil {
		params = map[string]any{}
	}
	c := &call{count: s.Lanes, numbers: numbers * s.Lanes}
	seeds := random.NewKey(s.Seed, "exec."+op).At(s.Agent, s.Draw, s.Round).Rand()
	for trial := range s.Lanes {
		// Every language holds 53 bits exactly.
		r := request{Op: op, Agent: s.Agent, Round: s.Round, Trial: trial, Seed: seeds.Uint64() >> 11, Params: params}
		fill(&r)
		text, err := json.Marshal(r)
		if err != nil {
			return err
		}
		if trial > 0 {
			c.requests = append(c.requests, ',')
		}
		c.requests = append(c.requests, text...)
	}
	answers, err := child.do(c)
	if err != nil {
		return err
	}
	for trial, text := range answers {
		a := answer{text: text}
		if json.Unmarshal(text, &a) != nil {
			err = errors.New("want an object whose vectors are lists of numbers")
		} else {
			err = take(trial, a)
		}
		if err != nil {
			return child.stop(fmt.Errorf("answered a %s request with %s: %w", op, excerpt(text), err))
		}
	}
	return nil
}

// misspeltState finds a slip in the one key that may be left out, which would otherwise pass in silence.
func (a answer) misspeltState() error {
	var keys map[string]json.RawMessage
	_ = json.Unmarshal(a.text, &keys) // it has been read as an object before
	for key := range keys {
		if slips := levenshtein.ComputeDistance(strings.ToLower(key), "state"); slips == 1 || slips == 2 {
			return section.Unknown("key", key, []string{"state"})
		}
	}
	return nil
}

// notJSON mends the words that Python prints for numbers that are not finite,
// so that a run that diverges is reported as that.
var notJSON = strings.NewReplacer("NaN", "null", "Infinity", "1e999")

func splitAnswers(line []byte, count int) ([]json.RawMessage, error) {
	var answers []json.RawMessage
	if json.Unmarshal([]byte(notJSON.Replace(string(line))), &answers) != nil {
		return nil, fmt.Errorf("printed %s, which is not a JSON list on one line; %s", excerpt(line), useStderr)
	}
	if len(answers) != count {
		return nil, fmt.Errorf("gave %d answers to %d requests: %s", len(answers), count, excerpt(line))
	}
	return answers, nil
}

func excerpt(text []byte) string {
	const most = 120
	if len(text) > most {
		return strconv.Quote(string(text[:most])) + "…"
	}
	return strconv.Quote(strings.TrimSpace(string(text)))
}

// vector is one trial's numbers. JSON has none that are not finite, so those go
// out as ±1e999, which parsers read as infinite, and may come back as null.
type vector []float64

func (v vector) MarshalJSON() ([]byte, error) {
	text := []byte{'['}
	for i, x := range v {
		if i > 0 {
			text = append(text, ',')
		}
		switch {
		case math.IsInf(x, -1):
			text = append(text, "-1e999"...)
		case math.IsInf(x, 1) || math.IsNaN(x):
			text = append(text, "1e999"...)
		default:
			// With an exponent even a whole number is read as a float.
			text = strconv.AppendFloat(text, x, 'e', -1, 64)
		}
	}
	return append(text, ']'), nil
}

func (v *vector) UnmarshalJSON(text []byte) error {
	var words []json.Number
	if err := json.Unmarshal(text, &words); err != nil || words == nil {
		return err
	}
	*v = make(vector, len(words))
	for i, word := range words {
		(*v)[i] = math.NaN()
		if word != "" {
			(*v)[i], _ = word.Float64() // out of range, it is rightly infinite
		}
	}
	return nil
}

// trialOf copies one trial out of m.
func trialOf(m learn.Mat, trial int) vector {
	v := make(vector, m.Dim)
	for d := range v {
		v[d] = m.V[d*m.Lanes+trial]
	}
	return v
}

func trialOfEach(mats []learn.Mat, trial int) []vector {
	vectors := make([]vector, len(mats))
	for i, m := range mats {
		vectors[i] = trialOf(m, trial)
	}
	return vectors
}

// store copies the vector that an answer has under key into one trial of m.
func store(m learn.Mat, trial int, key string, v vector) error {
	if len(v) != m.Dim {
		return fmt.Errorf("want %d numbers in %q, not %d", m.Dim, key, len(v))
	}
	for d, x := range v {
		m.V[d*m.Lanes+trial] = x
	}
	return nil
}

func storeEach(mats []learn.Mat, trial int, key string, vectors []vector) error {
	if len(vectors) != len(mats) {
		return fmt.Errorf("want %d vectors in %q, as the scenario says, not %d", len(mats), key, len(vectors))
	}
	for i, m := range mats {
		if err := store(m, trial, key, vectors[i]); err != nil {
			return err
		}
	}
	return nil
}
