// Package score compares what the observer found with the truth.
//
// It is not a supported API.
package score

import (
	"encoding/json"

	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/observer/estimate"
)

// Figure is a number that may not apply. Run folders of format 1 store it in this form.
type Figure struct {
	Value float64
	Known bool
}

func figure(value float64) Figure {
	if !num.Finite(value) {
		return Figure{}
	}
	return Figure{value, true}
}

// MarshalJSON writes the number.
func (f Figure) MarshalJSON() ([]byte, error) { return json.Marshal(f.Value) }

// UnmarshalJSON reads a number.
func (f *Figure) UnmarshalJSON(data []byte) error {
	f.Known = true
	return json.Unmarshal(data, &f.Value)
}

// Report is the tomography object of summary.json, and all that its figures need.
type Report struct {
	Estimator     string `json:"estimator"`
	Verdict       string `json:"verdict"`
	Reason        string `json:"reason"`
	Taps          int    `json:"taps"`
	Samples       int    `json:"samples"`
	SamplesNeeded int    `json:"samples_needed,omitempty"`
	SkippedRounds int    `json:"skipped_rounds,omitempty"`
	// Resolution is the largest weight that any unlinked pair may have.
	Resolution float64 `json:"resolution,omitempty"`

	Scores
	// Granger scores the paper's estimate from the same samples.
	Granger Scores `json:"granger"`
	// Theorem is what Theorem 1 predicts for Granger, where its assumptions hold.
	Theorem Theorem `json:"theorem,omitzero"`

	History []Point  `json:"history,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Window is the number of rounds to which a link's change is dated.
	Window int `json:"window,omitempty"`

	// Result is what was scored. Truth, if there is one, is in the order of its Pairs.
	Result *estimate.Result `json:"-"`
	Truth  []Truth          `json:"-"`
	// Scale is Np, by which gap, bias and margins are multiplied, or 0 without a truth.
	Scale float64 `json:"scale,omitempty"`
}

// Truth is what is true of an ordered pair.
type Truth struct {
	Linked bool
	Weight Figure
	Block  []float64
}

// Scores say how good an estimate is. Links are counted as unordered pairs
// unless they are directed. All but Links need a truth.
type Scores struct {
	Links       int    `json:"links"`
	TrueLinks   Figure `json:"true_links,omitzero"`
	FalseLinks  Figure `json:"false_links,omitzero"`
	MissedLinks Figure `json:"missed_links,omitzero"`
	// Wrong is the share of ordered pairs that were misjudged.
	Wrong Figure `json:"wrong,omitzero"`
	// AUC is the chance that a linked pair scores above an unlinked one.
	AUC Figure `json:"auc,omitzero"`
	// WeightError is ‖Â − A‖/‖A‖ in the Frobenius norm, off the diagonal.
	WeightError Figure `json:"weight_error,omitzero"`

	// Bias is the unlinked pairs' mean weight, and Gap the linked pairs' mean above it.
	Gap     Figure  `json:"gap,omitzero"`
	Bias    Figure  `json:"bias,omitzero"`
	Margins Margins `json:"margins,omitzero"`
}

// Margins are equations (9) and (10) of the paper: the least and greatest weight in each class.
type Margins struct {
	UnlinkedLow  Figure `json:"unlinked_low,omitzero"`
	UnlinkedHigh Figure `json:"unlinked_high,omitzero"`
	LinkedLow    Figure `json:"linked_low,omitzero"`
	LinkedHigh   Figure `json:"linked_high,omitzero"`
}

// Point is one point of the curve of error against samples.
type Point struct {
	Samples int `json:"samples"`
	// Estimator may differ from the report's, as latent is fitted only at the end.
	Estimator string `json:"estimator,omitempty"`
	Verdict   string `json:"verdict"`
	Errors
	Granger Errors `json:"granger"`
}

// Errors are those of an earlier estimate, over ordered pairs.
type Errors struct {
	// Linked is the share of pairs that were taken for links.
	Linked      float64 `json:"linked"`
	Wrong       Figure  `json:"wrong,omitzero"`
	AUC         Figure  `json:"auc,omitzero"`
	WeightError Figure  `json:"weight_error,omitzero"`
}

// Change is a link that appeared or vanished, or a tap that fell silent or returned.
type Change struct {
	Kind   string `json:"kind"`
	Round  int    `json:"round"`
	Agent  string `json:"agent,omitempty"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	Before Figure `json:"weight_before,omitzero"`
	After  Figure `json:"weight_after,omitzero"`
}
