package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/series"
)

// timeHeadings name a time. Single letters other than t could well name a series.
var timeHeadings = []string{
	"time", "timestamp", "datetime", "date", "t", "round", "step", "iteration", "tick", "sample", "frame",
	"seconds", "time_s", "time (s)", "time [s]", "time_ms", "epoch", "day", "month", "year", "period",
}

// timeWord is in headings such as unix_time, but also in reaction_time.
var timeWord = regexp.MustCompile(`(?i)time|date|stamp|^ts$`)

const (
	// Noise drifts by less than cyclic, and the quarters of a year by more.
	cyclic = 0.4
	steady = 0.95
)

// holdsTime reports whether a column's heading names a time, and its numbers do not wander as a series would.
func (r *reader) holdsTime(column int) bool {
	switch heading := r.headings[column]; {
	case r.file.Numeric(column) && r.file.HoldsDates(column):
		return true
	case r.hasHeading(column, timeHeadings), series.UnitOf(heading) != series.NoUnit:
		return !(r.file.Profile(column).Drift < cyclic)
	case timeWord.MatchString(heading):
		return r.file.Profile(column).Drift > steady
	}
	return false
}

// findTime returns the columns that give the time, or none.
func (r *reader) findTime() ([]int, error) {
	best, bestForm := -1, series.NoTime
	for _, column := range r.unused(func(column int) bool { return column == 0 || !r.file.Numeric(column) || r.holdsTime(column) }) {
		p := r.file.Profile(column)
		evident := p.Form == series.Date || p.Form == series.Clock || p.Form == series.Digits && p.Drift > steady
		if !evident && (p.Form == series.NoTime || !r.holdsTime(column)) {
			continue
		}
		// Of two alike, such as a day and a timestamp, take the one that tells all rows apart.
		if p.Form > bestForm || p.Form == bestForm && r.file.Repeats(best) && !r.file.Repeats(column) {
			best, bestForm = column, p.Form
		}
	}
	if parts := r.dateParts(); parts != nil && (bestForm < series.Digits && (best < 0 || r.file.Repeats(best) || slices.Contains(parts, best))) {
		return parts, nil
	}
	switch {
	case bestForm >= series.Digits && r.file.Repeats(best):
		return append([]int{best}, r.timeOfDay(best)...), nil
	case best >= 0:
		return []int{best}, nil
	}
	return r.doubtfulTime()
}

// dateParts returns columns such as year, month and day, if there are several.
func (r *reader) dateParts() []int {
	parts := r.unused(func(column int) bool {
		return series.UnitOf(r.headings[column]) != series.NoUnit && r.holdsTime(column)
	})
	if parts == nil {
		return nil
	}
	if !slices.ContainsFunc(parts, func(column int) bool { return series.UnitOf(r.headings[column]) >= series.Hour }) {
		parts = append(parts, r.timeOfDay(-1)...)
	}
	if len(parts) < 2 {
		return nil
	}
	return parts
}

// timeOfDay returns the columns that tell apart the rows of one date.
func (r *reader) timeOfDay(date int) []int {
	clocks := r.unused(func(column int) bool {
		if column == date || r.file.Numeric(column) {
			return column != date && date >= 0 && strings.EqualFold(r.headings[column], "time") && r.holdsTime(column)
		}
		return r.file.Profile(column).Form == series.Clock
	})
	if clocks != nil {
		return clocks[:1]
	}
	return r.unused(func(column int) bool { return series.UnitOf(r.headings[column]) >= series.Hour && r.holdsTime(column) })
}

// looksDated matches what has a year and other parts, in whatever language.
var looksDated = regexp.MustCompile(`\b(19|20)\d\d\b.*\d|\w.*\b(19|20)\d\d\b|\d+[-/.]\d+[-/.]\d+`)

// doubtfulTime deals with what is meant for a time but does not work as one. Ignoring it could reverse every link.
func (r *reader) doubtfulTime() ([]int, error) {
	for _, column := range r.unused(func(column int) bool { return !r.file.Numeric(column) }) {
		cells := r.file.Sample(column)
		if len(cells) > 0 && (r.hasHeading(column, timeHeadings) || looksDated.MatchString(cells[0]) && !r.file.Repeats(column)) {
			return nil, fmt.Errorf("cannot tell the order of the rows from the column %s, which starts with %s; write times as 2024-01-31 14:30, "+
				"or give --time none if the rows are evenly spaced and the oldest is first", r.list(column), format.Quote(cells[0]))
		}
	}
	// The rows may be shuffled, which reading them will report.
	if named := r.unused(func(column int) bool { return r.hasHeading(column, timeHeadings) }); named != nil {
		return named[:1], nil
	}
	// pandas and R keep each row's number when they sort a table, whether into the order of time or out of it.
	for _, column := range r.unused(func(column int) bool {
		return r.hasHeading(column, indexHeadings) && !r.hasHeading(column, labelHeadings)
	}) {
		if p := r.file.Profile(column); p.Form == series.Number && !r.file.Repeats(column) && (p.Falls || p.Drift < cyclic) {
			return nil, fmt.Errorf("the column %s numbers the rows out of order, starting with %s; if those numbers give the order of time, sort the rows by them, "+
				"and if the oldest row is already first, give --time none", r.list(column), format.Quote(r.file.Sample(column)[0]))
		}
	}
	return nil, nil
}
