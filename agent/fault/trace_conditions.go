package fault

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// traceConditions reads the cells of each column that says what happens.
var traceConditions = []struct {
	column string
	read   func(r *traceReader, c column, p place) (section.Choice[Fault], error)
}{
	{"state", (*traceReader).state},
	{"loss", (*traceReader).loss},
	{"delay", (*traceReader).delay},
	{"latency", (*traceReader).latency},
	{"bandwidth", (*traceReader).bandwidth},
	{"uplink", (*traceReader).uplink},
	{"downlink", (*traceReader).downlink},
	{"compute", (*traceReader).compute},
}

func (r *traceReader) state(c column, p place) (none section.Choice[Fault], err error) {
	switch word := r.table.Text(c.index); strings.ToLower(word) {
	case "down", "off", "offline":
		return r.outage(p), nil
	case "up", "on", "online":
		return none, nil
	default:
		return none, fmt.Errorf("want up or down, not %s", format.Quote(word))
	}
}

func (r *traceReader) loss(c column, p place) (none section.Choice[Fault], err error) {
	text, percent := strings.CutSuffix(r.table.Text(c.index), "%")
	share, err := r.table.Parse(strings.TrimSpace(text))
	if percent || c.unit == "%" {
		share /= 100
	}
	switch {
	case err != nil || !(share >= 0 && share <= 1):
		return none, fmt.Errorf("want a share from 0 to 1, or a percentage such as 5%%, not %s", format.Quote(r.table.Text(c.index)))
	case share == 0:
		return none, nil
	}
	return section.Choice[Fault]{Kind: "loss", Value: &Loss{LinkScope: r.links(p), Probability: share, InBurst: 1}}, nil
}

func (r *traceReader) delay(c column, p place) (none section.Choice[Fault], err error) {
	late, err := r.length(c)
	if err != nil || late.N == 0 {
		return none, err
	}
	delay := &Delay{LinkScope: r.links(p)}
	if late.Timed {
		delay.Time = new(section.Duration(late.N))
	} else {
		delay.Rounds = &section.Range{Low: float64(late.N), High: float64(late.N)}
	}
	return section.Choice[Fault]{Kind: "delay", Value: delay}, nil
}

func (r *traceReader) latency(c column, p place) (section.Choice[Fault], error) {
	t, err := r.duration(c)
	return section.Choice[Fault]{Kind: "latency", Value: &Latency{LinkScope: r.links(p), Time: &t}}, err
}

func (r *traceReader) bandwidth(c column, p place) (section.Choice[Fault], error) {
	if number, err := r.table.Parse(r.table.Text(c.index)); err == nil && number == 0 {
		return r.cut(p), nil
	}
	rate, err := r.rate(c)
	return section.Choice[Fault]{Kind: "bandwidth", Value: &Bandwidth{LinkScope: r.links(p), Rate: rate}}, err
}

func (r *traceReader) uplink(c column, p place) (section.Choice[Fault], error) {
	scope, misplaced := p.agents()
	rate, err := r.rate(c)
	return section.Choice[Fault]{Kind: "access", Value: &Access{AgentScope: scope, Uplink: rate}}, cmp.Or(misplaced, err)
}

func (r *traceReader) downlink(c column, p place) (section.Choice[Fault], error) {
	scope, misplaced := p.agents()
	rate, err := r.rate(c)
	return section.Choice[Fault]{Kind: "access", Value: &Access{AgentScope: scope, Downlink: rate}}, cmp.Or(misplaced, err)
}

func (r *traceReader) compute(c column, p place) (section.Choice[Fault], error) {
	scope, misplaced := p.agents()
	t, err := r.duration(c)
	return section.Choice[Fault]{Kind: "compute", Value: &Compute{AgentScope: scope, Time: &t}}, cmp.Or(misplaced, err)
}

func (p place) agents() (scope AgentScope, err error) {
	if p.source != "" {
		return scope, errors.New("this is an agent's figure, and the row names a link")
	}
	if p.agent != "" {
		scope.Agents = []section.Name{p.agent}
	}
	return scope, nil
}

func (r *traceReader) duration(c column) (section.Duration, error) {
	l, err := r.length(c)
	if err == nil && !l.Timed {
		err = errors.New("want a time, such as 20ms")
	}
	return section.Duration(l.N), err
}

func (r *traceReader) rate(c column) (section.Rate, error) {
	text := r.table.Text(c.index)
	if number, err := r.table.Parse(text); err == nil {
		text = strconv.FormatFloat(number, 'f', -1, 64) + c.unit
	}
	return section.ParseRate(text)
}
