package exec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// header is the line that announces a batch in the array encoding.
type header struct {
	moment
	Agents     []int    `json:"agents"`
	AgentCount int      `json:"agent_count"`
	Names      []string `json:"names,omitempty"`
	Seeds      []uint64 `json:"seeds"`
	Widths     []int    `json:"widths,omitempty"`
	File       string   `json:"file"`
	Arrays     []placed `json:"arrays"`
}

// placed is where an array of the whole batch lies in the shared file.
type placed struct {
	Name   string `json:"name"`
	Access access `json:"access"`
	Shape  []int  `json:"shape"`
	Offset int    `json:"offset"` // in bytes
}

// refusal is an error that the program answered with. The program lives on.
type refusal string

func (r refusal) Error() string { return "failed:\n" + string(r) }

// submit has the program do the jobs, together where they fit.
func (c *child) submit(jobs ...*job) error {
	select {
	case c.queue.arrivals <- jobs:
	case <-c.done:
	}
	var first error
	for _, j := range jobs {
		select {
		case err := <-j.done:
			if err != nil && first == nil {
				first = fmt.Errorf("the program %q %w", c.name, err)
			}
		case <-c.done:
			return c.err
		}
	}
	return first
}

// serveJobs returns once none is waiting.
func (c *child) serveJobs(first []*job) error {
	c.queue.add(first)
	for len(c.queue.waiting) > 0 {
		if err := c.serveBatch(c.queue.next()); err != nil {
			return err
		}
	}
	return nil
}

// serveBatch tells each job how it went. Its own error ends the program.
func (c *child) serveBatch(batch []*job) error {
	failures, err := c.exchangeArrays(batch)
	if _, refused := errors.AsType[refusal](err); refused {
		failures, err = c.blame(batch, err)
	}
	if err != nil {
		return err
	}
	for i, j := range batch {
		j.done <- failures[i]
	}
	return nil
}

// blame finds the agents that a batch failed for, by asking for each alone.
func (c *child) blame(batch []*job, refused error) ([]error, error) {
	if len(batch) == 1 {
		return []error{refused}, nil
	}
	failures := make([]error, len(batch))
	for i := range batch {
		alone, err := c.exchangeArrays(batch[i : i+1])
		switch _, isRefusal := errors.AsType[refusal](err); {
		case isRefusal:
			failures[i] = err
		case err != nil:
			return nil, err
		default:
			failures[i] = alone[0]
		}
	}
	if errors.Join(failures...) == nil {
		failures[0] = fmt.Errorf("works for one agent at a time, but for a batch of %d it %w", len(batch), refused)
	}
	return failures, nil
}

// exchangeArrays returns for each job the NaN that the program made, if any.
func (c *child) exchangeArrays(batch []*job) ([]error, error) {
	h, err := c.layOut(batch)
	if err != nil {
		return nil, fmt.Errorf("has no room for its arrays: %w", err)
	}
	if err := c.converse(h); err != nil {
		return nil, err
	}
	failures := make([]error, len(batch))
	for i, j := range batch {
		failures[i] = c.collect(h, i, j)
	}
	return failures, nil
}

// layOut copies the batch into the shared file.
func (c *child) layOut(batch []*job) (*header, error) {
	const line = 8 // numbers in a cache line, on which each array starts
	first := batch[0]
	if err := c.shared.reserve(c.folder.Name(), len(batch)*first.size()+line*len(first.arrays)); err != nil {
		return nil, err
	}
	h := &header{moment: first.moment, AgentCount: first.agents, Widths: first.widths, File: c.shared.name()}
	for _, j := range batch {
		h.Agents = append(h.Agents, j.agent)
		h.Seeds = append(h.Seeds, j.seed)
		if j.name != "" {
			h.Names = append(h.Names, j.name)
		}
	}
	at := 0
	for i, a := range first.arrays {
		at = (at + line - 1) / line * line
		h.Arrays = append(h.Arrays, placed{a.name, a.access, append([]int{len(batch)}, a.shape...), 8 * at})
		if a.access == writes {
			// What the program leaves unwritten must not pass for an answer.
			end := at + len(batch)*a.size()
			fillWithNaN(c.shared.numbers[at:end])
			at = end
			continue
		}
		for _, j := range batch {
			for _, part := range j.arrays[i].parts {
				at += copy(c.shared.numbers[at:], part)
			}
		}
	}
	return h, nil
}

var nans = slices.Repeat([]float64{math.NaN()}, 512)

func fillWithNaN(v []float64) {
	for len(v) > 0 {
		v = v[copy(v, nans):]
	}
}

// collect copies out what the program wrote for the batch's i-th job.
func (c *child) collect(h *header, i int, j *job) error {
	written := func(k int) []float64 {
		size := j.arrays[k].size()
		return c.shared.numbers[h.Arrays[k].Offset/8+i*size:][:size]
	}
	for k, a := range j.arrays {
		if a.access == reads || j.Expected || j.Op == "score" {
			continue
		}
		if at := firstNaN(written(k)); at >= 0 && j.ordinary() {
			return j.nanError(a, at)
		}
	}
	for k, a := range j.arrays {
		if a.access == reads {
			continue
		}
		from := written(k)
		for _, part := range a.parts {
			from = from[copy(part, from):]
		}
	}
	return nil
}

// firstNaN returns its index, or −1. The sum of squares tells quickly that there is none.
func firstNaN(v []float64) int {
	if !math.IsNaN(floats.Dot(v, v)) {
		return -1
	}
	return slices.IndexFunc(v, math.IsNaN)
}

// converse sends one line, and reads the answer to it.
func (c *child) converse(request any) error {
	defer c.watch().Stop()
	line, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if _, err := c.stdin.Write(append(line, '\n')); err != nil {
		return errGone
	}
	line, err = c.readLine(spareBytes)
	if err != nil {
		return err
	}
	var answer *struct {
		Error string `json:"error"`
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&answer) != nil || answer == nil {
		return fmt.Errorf(`printed %s, which is neither {} nor {"error": "…"}; %s`, excerpt(line), useStderr)
	}
	if err := c.expectSilence(); err != nil || answer.Error == "" {
		return err
	}
	return refusal(printable(answer.Error))
}
