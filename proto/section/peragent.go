package section

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const defaultKey = "default"

// Grouped is a value that may name groups. The scenario reader tells it of them.
type Grouped interface {
	UseGroups(Groups)
}

// ByAgent is written as a mapping from agents, groups and `default` to values.
// An agent's own entry goes before its group's, and that before the default.
type ByAgent[T any] struct {
	Values map[Name]T
	groups Groups
}

// UseGroups implements Grouped.
func (b *ByAgent[T]) UseGroups(groups Groups) { b.groups = groups }

// MarshalJSON writes the form that UnmarshalJSON reads.
func (b ByAgent[T]) MarshalJSON() ([]byte, error) { return json.Marshal(b.Values) }

// UnmarshalJSON reads a mapping. It keeps the default that b had, unless the mapping has one.
func (b *ByAgent[T]) UnmarshalJSON(data []byte) error {
	var raw map[Name]json.RawMessage
	if json.Unmarshal(data, &raw) != nil {
		return errors.New("want a mapping from agents, groups and default to values")
	}
	values := map[Name]T{}
	if usual, ok := b.Values[defaultKey]; ok {
		values[defaultKey] = usual
	}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		var value T
		if string(raw[name]) == "null" {
			return Errorf(string(name), "this entry is empty")
		}
		if err := json.Unmarshal(raw[name], &value); err != nil {
			return Within(string(name), err)
		}
		values[name] = value
	}
	b.Values = values
	return nil
}

// Each returns the value of each agent.
func (b ByAgent[T]) Each(agents []string) ([]T, error) {
	sources := make([]Name, len(agents)) // the entry that each agent takes
	places := placesOf(agents)
	for _, name := range slices.Sorted(maps.Keys(b.Values)) {
		if _, isAgent := places[name]; isAgent || name == defaultKey {
			continue
		}
		members, err := b.groups.members(name)
		if err != nil {
			return nil, Within(string(name), err)
		}
		for _, member := range members {
			k, known := places[member]
			if !known {
				return nil, Within(string(name), Unknown("agent or group", string(member), slices.Concat(slices.Sorted(maps.Keys(b.groups)), agents)))
			}
			if _, own := b.Values[member]; !own && sources[k] != "" {
				return nil, Errorf(string(name), "agent %q is in both %q and %q; give it an entry of its own", member, sources[k], name)
			}
			sources[k] = name
		}
	}
	each := make([]T, len(agents))
	for k, agent := range agents {
		choices := []Name{Name(agent), sources[k], defaultKey}
		at := slices.IndexFunc(choices, func(name Name) bool {
			_, given := b.Values[name]
			return given
		})
		if at < 0 {
			return nil, fmt.Errorf("agent %q has no value; give it one, or add a default", agent)
		}
		each[k] = b.Values[choices[at]]
	}
	return each, nil
}

// Quantity is a number, or a type that reads one with its unit, such as [Duration].
type Quantity interface{ ~float64 | ~int64 }

// PerAgent is written as one value, as [low, high] that each agent draws from
// uniformly, or as a [ByAgent] mapping whose values take either form.
type PerAgent[T Quantity] struct{ ByAgent[Span[T]] }

// Between returns the PerAgent in which all draw from one span.
func Between[T Quantity](low, high T) PerAgent[T] {
	return PerAgent[T]{ByAgent[Span[T]]{Values: map[Name]Span[T]{defaultKey: {low, high}}}}
}

// Uniform returns the span that all agents share, if they do.
func (p PerAgent[T]) Uniform() (Span[T], bool) {
	span, ok := p.Values[defaultKey]
	return span, ok && len(p.Values) == 1
}

// Least returns the least value that any agent can have, or 0 if none is set.
func (p PerAgent[T]) Least() T {
	var lows []T
	for _, span := range p.Values {
		lows = append(lows, span.Low)
	}
	if lows == nil {
		return 0
	}
	return slices.Min(lows)
}

// Draw returns the value of each agent, given a number in [0, 1) that is the agent's own.
func (p PerAgent[T]) Draw(agents []string, uniform func(agent int) float64) ([]T, error) {
	spans, err := p.Each(agents)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(spans))
	for k, span := range spans {
		values[k] = T(Range{float64(span.Low), float64(span.High)}.At(uniform(k)))
	}
	return values, nil
}

// MarshalJSON writes the form that UnmarshalJSON reads.
func (p PerAgent[T]) MarshalJSON() ([]byte, error) {
	if span, ok := p.Uniform(); ok {
		return json.Marshal(span)
	}
	return p.ByAgent.MarshalJSON()
}

// UnmarshalJSON reads any of the three forms.
func (p *PerAgent[T]) UnmarshalJSON(data []byte) error {
	if string(data) == "null" || bytes.HasPrefix(data, []byte("{")) {
		return p.ByAgent.UnmarshalJSON(data)
	}
	var span Span[T]
	if err := json.Unmarshal(data, &span); err != nil {
		return fmt.Errorf("%w, or a mapping such as {default: …, 3: …}", err)
	}
	p.Values = map[Name]Span[T]{defaultKey: span}
	return nil
}

// Span is written as one value, or as [low, high].
type Span[T Quantity] struct{ Low, High T }

// MarshalJSON writes the form that UnmarshalJSON reads.
func (s Span[T]) MarshalJSON() ([]byte, error) {
	if s.Low == s.High {
		return json.Marshal(s.Low)
	}
	return json.Marshal([]T{s.Low, s.High})
}

// UnmarshalJSON reads a value or a pair.
func (s *Span[T]) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = fmt.Appendf(nil, "[%s,%[1]s]", data)
	}
	var pair []*T
	err := json.Unmarshal(data, &pair)
	if _, hasUnit := any(new(T)).(json.Unmarshaler); hasUnit && err != nil {
		return err
	}
	if err != nil || len(pair) != 2 || pair[0] == nil || pair[1] == nil || *pair[0] > *pair[1] {
		return errors.New("want a number, or [low, high] with low ≤ high")
	}
	s.Low = *pair[0]
	s.High = *pair[1]
	return nil
}
