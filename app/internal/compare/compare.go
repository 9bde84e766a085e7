// Package compare keeps the runs of a comparison in one folder, and sets their
// results side by side.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
)

// The states of a run that has no summary.
const (
	Waiting    = "waiting"
	Infeasible = "infeasible"
)

// Comparison is comparison.json.
type Comparison struct {
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	// Status is interrupted or failed while some run is left to resume, and then completed.
	Status  string   `json:"status,omitempty"`
	Swept   []string `json:"swept,omitempty"`
	Figures []string `json:"figure,omitempty"` // those chosen to be drawn
	// Best is the swept key whose best value is kept.
	Best string        `json:"best,omitempty"`
	Plot scenario.Plot `json:"plot,omitzero"`
	// Smooth says that the runs are judged by the same targets, which differ between agents.
	Smooth bool  `json:"smooth,omitempty"`
	Runs   []Run `json:"runs"`
	// Means is there if runs were repeated over seeds.
	Means  []Group `json:"means,omitempty"`
	Folder string  `json:"-"`
}

// Setting is a case at one combination of swept values.
type Setting struct {
	Case   string   `json:"case,omitempty"`
	Values []string `json:"values,omitempty"` // in the order of Swept
}

// Run is a setting with one seed.
type Run struct {
	Setting
	Seed   uint64 `json:"seed"`
	Folder string `json:"folder,omitempty"` // inside the comparison's
	Status string `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
	// Small says that it can go on beside other runs.
	Small bool `json:"small,omitempty"`
	// Best says whether its swept value is the one that is kept, where one is.
	Best      *bool           `json:"best,omitempty"`
	Reference *Reference      `json:"aim,omitempty"`
	Summary   *result.Summary `json:"summary,omitempty"`
}

// Record takes in how the run ended.
func (r *Run) Record(s *result.Summary) {
	r.Summary = s
	r.Status = s.Status
	r.Error = s.Error
}

// Reset makes it a run that has yet to begin.
func (r *Run) Reset() {
	r.Summary = nil
	r.Status = Waiting
	r.Error = ""
}

// Ended reports whether the run has nothing left to resume.
func (r *Run) Ended() bool { return r.Status == Infeasible || r.Summary != nil && r.Summary.Final() }

func (r Run) hasFaults() bool { return r.Summary != nil && r.Summary.Faults != nil }

func (s Setting) equal(t Setting) bool { return s.Case == t.Case && slices.Equal(s.Values, t.Values) }

// Label names a setting, such as "lossy, step_size=0.01".
func (c *Comparison) Label(s Setting) string {
	var parts []string
	if s.Case != "" {
		parts = append(parts, s.Case)
	}
	for i, value := range s.Values {
		parts = append(parts, c.shortKey(i)+"="+value)
	}
	return strings.Join(parts, ", ")
}

// shortKey returns the last word of a swept key, or all of it where that would not tell it apart.
func (c *Comparison) shortKey(i int) string {
	last := func(key string) string { return key[strings.LastIndex(key, ".")+1:] }
	word := last(c.Swept[i])
	_, err := strconv.Atoi(word)
	shared := slices.ContainsFunc(c.Swept, func(other string) bool { return other != c.Swept[i] && last(other) == word })
	if err == nil || shared || slices.Contains([]string{"kind", "rule", "file"}, word) {
		return c.Swept[i]
	}
	return word
}

// Repeated reports whether runs differ in nothing but their seed.
func (c *Comparison) Repeated() bool {
	for i := 1; i < len(c.Runs); i++ {
		if c.Runs[i].equal(c.Runs[i-1].Setting) {
			return true
		}
	}
	return false
}

// RunLabel names run i.
func (c *Comparison) RunLabel(i int) string {
	label := c.Label(c.Runs[i].Setting)
	if label == "" || c.Repeated() {
		return strings.TrimPrefix(fmt.Sprintf("%s, seed=%d", label, c.Runs[i].Seed), ", ")
	}
	return label
}

// Caption names run i and its place among all.
func (c *Comparison) Caption(i int) string {
	return fmt.Sprintf("run %d of %d: %s", i+1, len(c.Runs), c.RunLabel(i))
}

// folderName is safe on any file system, and its number keeps it apart from the others.
func folderName(number, last int, label string) string {
	return fmt.Sprintf("%0*d-%s", len(strconv.Itoa(last)), number, cmp.Or(slug(label), "case"))
}

// folderNumber is 0 for a name that folderName cannot give.
func folderNumber(name string) int {
	digits, label, _ := strings.Cut(name, "-")
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || label != slug(label) {
		return 0
	}
	return int(number)
}

func (c *Comparison) lastNumber() (last int) {
	for _, r := range c.Runs {
		last = max(last, folderNumber(r.Folder))
	}
	return last
}

func slug(text string) string {
	const longest = 48 // runes, of up to 4 bytes
	words := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
	return strings.Trim(fmt.Sprintf("%.*s", longest, strings.Join(words, "-")), ".-")
}

// Conclude sets the status and the means from the runs.
func (c *Comparison) Conclude() {
	c.Status = result.Completed
	for _, r := range c.Runs {
		switch {
		case r.Status == result.Failed && c.Status == result.Completed:
			c.Status = result.Failed
		case r.Status != result.Failed && !r.Ended():
			c.Status = result.Interrupted
		}
	}
	if c.Repeated() {
		c.Means = c.Groups()
	}
	c.markBest()
}
