package report

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/observer/estimate"
)

// ReadRun rebuilds the Run of the folder dir from its summary, its curves and its view.
func ReadRun(dir string) (*Run, error) {
	s, err := result.ReadSummary(dir)
	if err != nil {
		return nil, err
	}
	v, err := readView(dir)
	if err != nil {
		return nil, err
	}
	r := v.run()
	r.Trials = s.Trials
	r.Simulated = s.SimulatedSeconds > 0
	if r.Curve, err = result.ReadCurve(dir); err != nil {
		return nil, err
	}
	for i, level := range []*float64{s.Theory.MSD, s.Theory.MSDTarget} {
		r.Theory[i] = math.Inf(-1)
		if level != nil {
			r.Theory[i] = *level
		}
	}
	if s.Tomography != nil && v.Pairs != nil {
		r.Tomography = s.Tomography
		v.Pairs.addTo(r.Tomography)
	}
	return r, nil
}

func readView(dir string) (*view, error) {
	path := filepath.Join(dir, filepath.FromSlash(result.ViewFile))
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if v, earlier := readFormat1View(dir); !errors.Is(earlier, fs.ErrNotExist) {
			return v, earlier
		}
	}
	if err != nil {
		return nil, err
	}
	v := &view{}
	if err := json.Unmarshal(data, v); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if v.Format > result.Format {
		return nil, fmt.Errorf("%s has format %d, from a later release of psimesh", path, v.Format)
	}
	return v, nil
}

func readFormat1View(dir string) (*view, error) {
	file, err := os.Open(filepath.Join(dir, filepath.FromSlash(result.Format1ViewFile)))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	var old format1View
	if err := gob.NewDecoder(file).Decode(&old); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", file.Name(), err)
	}
	return old.migrate(), nil
}

// Encode writes the view: what the figures need beyond the summary and the curves.
func (r *Run) Encode(w io.Writer) error {
	n := r.Network
	return json.NewEncoder(w).Encode(view{
		Format:     result.Format,
		Setting:    each(r.Setting, func(row Row) viewRow { return viewRow{row.Label, row.Text, string(row.Tone)} }),
		HasOptimum: r.HasOptimum,
		Pace:       r.Pace,
		Network: viewNetwork{
			Agents: n.Agents, LinkCount: n.LinkCount, Directed: n.Directed, Names: n.Names, Taps: n.Taps,
			Links:  each(n.Links, func(l graph.Link) viewLink { return viewLink{l.From, l.To} }),
			Points: each(n.Points, func(p r2.Vec) viewPoint { return viewPoint(p) }),
			Radius: n.Radius, Width: n.Width, Height: n.Height,
		},
		AgentErrors: each(r.AgentErrors, func(msd float64) number { return number(msd) }),
		Faults: each(r.Faults, func(f schedule.Window) viewFault {
			return viewFault{Name: f.Name, Kind: f.Kind, Where: f.Where, From: f.From, To: f.To, Disabled: f.Disabled}
		}),
		State: viewState{
			Active: r.State.Active, Down: r.State.Down, Byzantine: r.State.Byzantine,
			Cut: each(r.State.Cut, func(l fault.Link) viewLink { return viewLink{l.From, l.To} }),
		},
		Pairs: pairsOf(r.Tomography),
	})
}

func (v *view) run() *Run {
	n := v.Network
	return &Run{
		Setting:    each(v.Setting, func(row viewRow) Row { return Row{Label: row.Label, Text: row.Text, Tone: Tone(row.Tone)} }),
		HasOptimum: v.HasOptimum,
		Pace:       v.Pace,
		Network: &figure.Network{
			Agents: n.Agents, LinkCount: n.LinkCount, Directed: n.Directed, Names: n.Names, Taps: n.Taps,
			Links:  each(n.Links, func(l viewLink) graph.Link { return graph.Link{From: l.From, To: l.To} }),
			Points: each(n.Points, func(p viewPoint) r2.Vec { return r2.Vec(p) }),
			Radius: n.Radius, Width: n.Width, Height: n.Height,
		},
		AgentErrors: each(v.AgentErrors, func(msd number) float64 { return float64(msd) }),
		Faults: each(v.Faults, func(f viewFault) schedule.Window {
			return schedule.Window{Name: f.Name, Kind: f.Kind, Where: f.Where, From: f.From, To: f.To, Disabled: f.Disabled}
		}),
		State: schedule.State{
			Active: v.State.Active, Down: v.State.Down, Byzantine: v.State.Byzantine,
			Cut: each(v.State.Cut, func(l viewLink) fault.Link { return fault.Link{From: l.From, To: l.To} }),
		},
	}
}

func pairsOf(t *score.Report) *viewPairs {
	if t == nil || t.Result == nil {
		return nil
	}
	return &viewPairs{
		Names: t.Result.Names, Directed: t.Result.Directed,
		Chosen: estimateOf(t.Result.Estimate), Granger: estimateOf(t.Result.Granger),
		Truth: each(t.Truth, func(truth score.Truth) viewTruth {
			return viewTruth{Linked: truth.Linked, Weight: viewFigure{truth.Weight.Value, truth.Weight.Known}}
		}),
	}
}

func estimateOf(e estimate.Estimate) viewEstimate {
	stored := viewEstimate{Pairs: each(e.Pairs, func(p estimate.Pair) viewPair {
		return viewPair{From: p.From, To: p.To, Samples: p.Samples, Weight: p.Weight, Linked: p.Linked}
	})}
	if c := e.Classes; c != nil {
		stored.Classes = &viewClasses{c.Lower, c.Threshold, c.Upper}
	}
	return stored
}

func (p *viewPairs) addTo(t *score.Report) {
	t.Result = &estimate.Result{Names: p.Names, Directed: p.Directed, Estimate: p.Chosen.estimate(), Granger: p.Granger.estimate()}
	t.Truth = each(p.Truth, func(truth viewTruth) score.Truth {
		return score.Truth{Linked: truth.Linked, Weight: score.Figure{Value: truth.Weight.Value, Known: truth.Weight.Known}}
	})
}

func (v viewEstimate) estimate() estimate.Estimate {
	e := estimate.Estimate{Pairs: each(v.Pairs, func(p viewPair) estimate.Pair {
		return estimate.Pair{From: p.From, To: p.To, Samples: p.Samples, Weight: p.Weight, Linked: p.Linked}
	})}
	if c := v.Classes; c != nil {
		e.Classes = &estimate.Classes{Lower: c.Lower, Threshold: c.Threshold, Upper: c.Upper}
	}
	return e
}

// each converts a list, and keeps an empty one nil.
func each[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
