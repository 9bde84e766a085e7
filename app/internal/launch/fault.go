package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/request"
)

// The requests about faults.
const (
	FaultAdd    = "fault.add" // an AddFault, answered with its schedule.Window
	FaultRemove = "fault.rm"  // a RemoveFaults, answered with a list of them
	FaultList   = "fault.ls"  // answered with Faults
)

// AddFault asks for a live fault.
type AddFault struct {
	Fault  string `json:"fault"`            // as in a scenario, such as {kind: loss, probability: 0.2}
	Rounds int    `json:"rounds,omitempty"` // how long it lasts, in place of its to_round
	// For is the fault's key of that name, given apart.
	For *fault.Length `json:"for,omitempty"`
	// Table is the file that a trace names. It comes with the request, since the coordinator may be on another machine.
	Table []byte `json:"table,omitempty"`
}

// SetLength reads the value of --for.
func (a *AddFault) SetLength(text string) error {
	length, err := fault.ParseLength(text)
	switch {
	case err != nil:
		return fmt.Errorf("--for: %w", err)
	case length.N == 0:
		return errors.New("--for must be above 0")
	case length.Timed:
		a.For = &length
	default:
		a.Rounds = int(length.N)
	}
	return nil
}

// RemoveFaults asks for faults to end, all in one round.
type RemoveFaults struct {
	Names []string `json:"names,omitempty"`
	All   bool     `json:"all,omitempty"` // all that have not ended
}

// Faults are a run's faults, and the round that it has reached.
type Faults struct {
	Round  int           `json:"round"`
	Faults []ListedFault `json:"faults"`
}

// ListedFault is a fault as it stands.
type ListedFault struct {
	schedule.Window
	State string `json:"state"` // pending, active, ended or disabled
	Fault string `json:"fault"` // as in a scenario
}

func (l *Live) faultHandlers() request.Handlers {
	return request.Handlers{
		FaultAdd: request.Handle(l.addFault), FaultRemove: request.Handle(l.removeFaults), FaultList: request.Handle(l.listFaults),
	}
}

func (l *Live) addFault(ctx context.Context, add AddFault) (w schedule.Window, err error) {
	choice, err := l.Plan.Scenario.DecodeFault(add.Fault)
	if err != nil {
		return w, err
	}
	window := choice.Value.Common()
	switch hasLength := add.Rounds > 0 || add.For != nil; {
	case add.Rounds < 0:
		return w, fmt.Errorf("a fault cannot last %d rounds", add.Rounds)
	case hasLength && (window.ToRound != 0 || window.For != nil):
		return w, errors.New("give the fault one length: by --for, by for or by to_round")
	}
	window.For = cmp.Or(window.For, add.For)
	if window.Hosts != nil {
		window.Of = cmp.Or(window.Of, l.Hosts())
	}
	if trace, ok := choice.Value.(*fault.Trace); ok {
		discard, err := l.keepTable(trace, add.Table)
		if err != nil {
			return w, err
		}
		defer func() {
			if w.Name == "" {
				discard()
			}
		}()
	}
	err = l.ChangeFaults(ctx, func(s *schedule.Schedule, save schedule.Save) (err error) {
		w, err = s.Add(choice, add.Rounds, save)
		return err
	})
	if err == nil {
		l.Log.Info("added " + w.String())
	}
	return w, err
}

// keepTable puts the table of a live trace among the run's inputs.
func (l *Live) keepTable(trace *fault.Trace, table []byte) (discard func(), err error) {
	if table == nil {
		return nil, errors.New("a live trace must bring its table with it; add it with `psimesh fault add trace file=…`")
	}
	trace.File, discard, err = l.Folder.AddInput(filepath.Base(string(trace.File)), table)
	return discard, err
}

func (l *Live) removeFaults(ctx context.Context, remove RemoveFaults) (ended []schedule.Window, err error) {
	err = l.ChangeFaults(ctx, func(s *schedule.Schedule, save schedule.Save) (err error) {
		if remove.All {
			ended, err = s.RemoveAll(save)
		} else {
			ended, err = s.Remove(remove.Names, save)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, w := range ended {
		l.Log.Info("ended " + w.String())
	}
	return ended, nil
}

func (l *Live) listFaults(context.Context, struct{}) (Faults, error) {
	list := Faults{Round: l.Snapshot().Round, Faults: []ListedFault{}}
	windows, choices := l.Plan.Schedule.Describe()
	for i, w := range windows {
		text, err := l.Plan.Scenario.EncodeFault(choices[i])
		if err != nil {
			return list, err
		}
		list.Faults = append(list.Faults, ListedFault{w, w.State(max(list.Round, 1)), text})
	}
	return list, nil
}

// FaultText writes a command's words as an entry of a scenario's faults.
func FaultText(words []string) (string, error) {
	if first, _, _ := strings.Cut(words[0], "="); strings.ContainsAny(first, "{:") {
		text := strings.TrimSpace(strings.Join(words, " "))
		if !strings.HasPrefix(text, "{") && !strings.Contains(text, "\n") {
			text = "{" + text + "}"
		}
		return text, nil
	}
	var entries []string
	for i, word := range words {
		key, value, paired := strings.Cut(word, "=")
		switch {
		case !paired && i == 0:
			key, value = "kind", word
		case !paired:
			return "", fmt.Errorf("want KEY=VALUE without spaces, such as probability=0.3, not %s", format.Quote(word))
		case !strings.HasPrefix(value, "[") && (key == "agents" || key == "hosts"):
			value = "[" + value + "]"
		}
		entries = append(entries, key+": "+value)
	}
	return strings.Join(entries, "\n"), nil
}
