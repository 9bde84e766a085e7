package report

import "strconv"

// view is the schema of plan/view.json. Users' folders hold it, so a key may be
// added, and none may change. Format 1 was a gob, which goes by the Go names of
// the fields, so those of the types below stay too.
type view struct {
	Format      int         `json:"format"`
	Setting     []viewRow   `json:"setting"`
	HasOptimum  bool        `json:"has_optimum"`
	Pace        float64     `json:"pace_seconds,omitempty"`
	Network     viewNetwork `json:"network"`
	AgentErrors []number    `json:"agent_errors,omitempty"`
	Faults      []viewFault `json:"faults,omitempty"`
	State       viewState   `json:"state"`
	Pairs       *viewPairs  `json:"pairs,omitempty"`
}

type viewRow struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	Tone  string `json:"tone,omitempty"`
}

type viewNetwork struct {
	Agents    int         `json:"agents"`
	LinkCount int         `json:"link_count"`
	Directed  bool        `json:"directed,omitempty"`
	Names     []string    `json:"names,omitempty"`
	Taps      []int       `json:"taps,omitempty"`
	Links     []viewLink  `json:"links,omitempty"`
	Points    []viewPoint `json:"points,omitempty"`
	Radius    float64     `json:"radius"`
	Width     float64     `json:"width"`
	Height    float64     `json:"height"`
}

type viewLink struct {
	From int `json:"from"`
	To   int `json:"to"`
}

type viewPoint struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

type viewFault struct {
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	Where    string `json:"where"`
	From     int    `json:"from_round"`
	To       int    `json:"to_round,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

type viewState struct {
	Active    []string   `json:"active,omitempty"`
	Down      []int      `json:"down,omitempty"`
	Byzantine []int      `json:"byzantine,omitempty"`
	Cut       []viewLink `json:"cut,omitempty"`
}

// viewPairs is what the observer found of each ordered pair of taps, and the truth in the same order.
type viewPairs struct {
	Names    []string     `json:"names"`
	Directed bool         `json:"directed,omitempty"`
	Chosen   viewEstimate `json:"chosen"`
	Granger  viewEstimate `json:"granger"`
	Truth    []viewTruth  `json:"truth,omitempty"`
}

type viewEstimate struct {
	Pairs   []viewPair   `json:"pairs,omitempty"`
	Classes *viewClasses `json:"classes,omitempty"`
}

type viewPair struct {
	From    int     `json:"from"`
	To      int     `json:"to"`
	Samples int     `json:"samples,omitempty"`
	Weight  float64 `json:"weight,omitempty"`
	Linked  bool    `json:"linked,omitempty"`
}

type viewClasses struct {
	Lower     float64 `json:"lower"`
	Threshold float64 `json:"threshold"`
	Upper     float64 `json:"upper"`
}

type viewTruth struct {
	Linked bool       `json:"linked,omitempty"`
	Weight viewFigure `json:"weight,omitzero"`
}

type viewFigure struct {
	Value float64 `json:"value,omitempty"`
	Known bool    `json:"known"`
}

// number is written as a string, since JSON has no NaN or infinity.
type number float64

func (n number) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}

func (n *number) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	*n = number(value)
	return err
}

// format1View is the part of plan/view.bin that no other file holds.
type format1View struct {
	Setting     []viewRow
	Network     viewNetwork
	HasOptimum  bool
	AgentErrors []float64
	Faults      []viewFault
	State       viewState
	Tomography  *struct {
		Truth  []viewTruth
		Result struct {
			Names             []string
			Directed          bool
			Estimate, Granger viewEstimate
		}
	}
}

func (old format1View) migrate() *view {
	v := &view{
		Setting: old.Setting, HasOptimum: old.HasOptimum, Network: old.Network, Faults: old.Faults, State: old.State,
		AgentErrors: each(old.AgentErrors, func(msd float64) number { return number(msd) }),
	}
	if t := old.Tomography; t != nil {
		v.Pairs = &viewPairs{Names: t.Result.Names, Directed: t.Result.Directed, Chosen: t.Result.Estimate, Granger: t.Result.Granger, Truth: t.Truth}
	}
	return v
}
