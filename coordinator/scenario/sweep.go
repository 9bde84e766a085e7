package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// axis is one swept key.
type axis struct {
	key    string
	place  place
	points []point
}

// point is a swept value, and the overrides that go with it.
type point struct{ value, with *node }

func (a axis) isSeed() bool { return sameWord(a.key, "seed") }

// Sweep records an assignment such as subspace.rank=1,2,3. It replaces the
// scenario's own sweep of that key, and multiplies with the others.
func (d *Document) Sweep(origin, assignment string) error {
	from := &source{name: origin + " " + assignment, dir: "."}
	key, text, ok := strings.Cut(assignment, "=")
	key = strings.TrimSpace(key)
	if !ok || key == "" {
		return place{source: from}.errorf("", "want KEY=VALUE,VALUE, such as strategy.step_size=0.01,0.02")
	}
	values, err := parse("["+text+"]", from)
	if err != nil {
		return err
	}
	if len(values.items) == 1 && values.items[0].form == list {
		values = values.items[0] // it had its own brackets
	}
	a, err := readAxis(key, values)
	d.sweeps = append(d.sweeps, a)
	return err
}

// axes joins the scenario's sweep with those of flags. A key that was Set is not swept.
func (d *Document) axes(written *node) ([]axis, error) {
	if written != nil && written.form != mapping {
		return nil, written.place.errorf("sweep", "want keys and their values, such as {subspace.rank: [1, 2, 3]}, not %s", written.form)
	}
	axes, err := readAxes("", written)
	if err != nil {
		return nil, err
	}
	isSet := func(a axis) bool { return d.isSet(a.key) }
	for _, a := range d.sweeps {
		if isSet(a) {
			return nil, a.place.errorf("", "this key is both set and swept; do one or the other")
		}
		if i := slices.IndexFunc(axes, func(own axis) bool { return sameWord(own.key, a.key) }); i >= 0 {
			a = a.withOverridesOf(axes[i])
			axes = slices.Delete(axes, i, i+1)
		}
		axes = append(axes, a)
	}
	if err := refuseTwice(d.sweeps); err != nil {
		return nil, err
	}
	axes = slices.DeleteFunc(axes, isSet)
	if i := slices.IndexFunc(axes, axis.isSeed); i >= 0 {
		axes = slices.Concat(axes[:i], axes[i+1:], axes[i:i+1])
	}
	return axes, refuseTwice(axes)
}

func (d *Document) isSet(key string) bool {
	return slices.ContainsFunc(d.overrides, func(o entry) bool { return sameWord(o.key, key) })
}

func refuseTwice(axes []axis) error {
	for i, a := range axes {
		if slices.ContainsFunc(axes[:i], func(earlier axis) bool { return sameWord(earlier.key, a.key) }) {
			return a.place.errorf("", "the key %s is swept twice; list all its values at once", a.key)
		}
	}
	return nil
}

// withOverridesOf gives each value the overrides that it has in the axis it replaces.
func (a axis) withOverridesOf(replaced axis) axis {
	a.points = slices.Clone(a.points)
	for i, p := range a.points {
		if j := slices.IndexFunc(replaced.points, p.sameValue); j >= 0 && p.with.form == null {
			a.points[i].with = replaced.points[j].with
		}
	}
	return a
}

func (p point) sameValue(q point) bool {
	x, errX := strconv.ParseFloat(p.value.text, 64)
	y, errY := strconv.ParseFloat(q.value.text, 64)
	const largestExact = 1 << 53 // seeds go beyond it
	return errX == nil && errY == nil && x == y && x < largestExact || p.value.String() == q.value.String()
}

// readAxes takes keys dotted or nested.
func readAxes(path string, n *node) ([]axis, error) {
	switch {
	case n == nil || n.form == null:
		return nil, nil
	case n.form != mapping:
		a, err := readAxis(path, n)
		return []axis{a}, err
	}
	var axes []axis
	for _, e := range n.entries {
		inner, err := readAxes(join(path, e.key), e.value)
		if err != nil {
			return nil, err
		}
		axes = append(axes, inner...)
		if len(axes) > maxAxes {
			return nil, e.place.errorf("sweep", "at most %d keys can be swept", maxAxes)
		}
	}
	return axes, nil
}

const maxAxes = 16

func readAxis(key string, values *node) (axis, error) {
	a, path := axis{key: key, place: values.place}, join("sweep", key)
	if isComparisonKey(key) {
		return a, a.place.errorf(path, "this key cannot be swept; it belongs at the top of the scenario")
	}
	for _, item := range values.asList() {
		for _, value := range expand(item) {
			p := point{value, &node{}}
			if own := value.child("value"); own != nil {
				p = point{own, value.clone()}
				p.with.remove("value")
			}
			switch err := checkOverrides(p.with, path); {
			case err != nil:
				return a, err
			case slices.ContainsFunc(a.points, p.sameValue):
				return a, item.place.errorf(path, "the value %s is listed twice; commas part the values, so write decimals with a point", p.value)
			case len(a.points) == MaxRuns:
				return a, a.place.errorf(path, "too many values: the limit is %d runs", MaxRuns)
			}
			a.points = append(a.points, p)
		}
	}
	if len(a.points) == 0 {
		return a, a.place.errorf(path, "want at least one value")
	}
	return a, nil
}

var wholeRange = regexp.MustCompile(`^(\d{1,9})\.\.(\d{1,9})$`)

// expand spells out a range such as 1..4, as far as just past the limit.
func expand(item *node) []*node {
	ends := wholeRange.FindStringSubmatch(item.text)
	if ends == nil || item.quoted {
		return []*node{item}
	}
	first, _ := strconv.Atoi(ends[1])
	last, _ := strconv.Atoi(ends[2])
	if first > last {
		return []*node{item} // its key will refuse it
	}
	var values []*node
	for i := first; i <= min(last, first+MaxRuns); i++ {
		values = append(values, &node{place: item.place, form: scalar, text: strconv.Itoa(i)})
	}
	return values
}
