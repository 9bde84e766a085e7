package fault

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

const maxTraceRows = 100_000

// traceHeadings gives the other names of each column.
var traceHeadings = map[string][]string{
	"from":      {"start", "time", "begin", "round", "timestamp", "start_time"},
	"to":        {"end", "until", "stop", "end_time"},
	"for":       {"duration", "length"},
	"agent":     {"node", "group", "device", "agents"},
	"source":    {"sender", "src"},
	"target":    {"receiver", "dst", "destination"},
	"state":     {"status"},
	"loss":      {"loss_rate", "packet_loss"},
	"delay":     {},
	"latency":   {},
	"bandwidth": {"rate", "throughput"},
	"uplink":    {},
	"downlink":  {},
	"compute":   {},
}

// headingUnit finds the unit in "from (s)", "delay_ms" or "loss %".
var headingUnit = regexp.MustCompile(`(?i)^(.+?)(?:[ _]*[(\[](.+)[)\]]|[ _]+(rounds?|ms|s|sec|seconds|min|h|[kmg]bps)|[ _]*(%))$`)

var unitSpellings = map[string]string{"round": "rounds", "sec": "s", "seconds": "s"}

type column struct {
	index int
	unit  string // from its heading
}

type traceReader struct {
	*Trace
	table   *format.Table
	columns map[string]column
	dated   bool // the starts are dates
}

func (t *Trace) read(files section.Files) ([]traceRow, error) {
	file, err := files.Open(t.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := &traceReader{Trace: t}
	layout := t.Layout
	layout.HeaderRows = cmp.Or(layout.HeaderRows, new(1)) // cells such as 10s are words too
	if r.table, err = format.NewTable(file, string(t.File), format.Options{Layout: layout, Header: format.NeedHeader}); err != nil {
		return nil, err
	}
	if err := r.findColumns(); err != nil {
		return nil, format.Errorf(string(t.File), 0, "%w", err)
	}
	var rows []traceRow
	for r.table.Next() {
		wasDated := r.dated
		row, err := r.row()
		switch {
		case err != nil:
			return nil, err
		case len(rows) == maxTraceRows:
			return nil, r.table.Errorf(-1, "a trace may have at most %d rows", maxTraceRows)
		case rows != nil && (row.start.Timed != rows[0].start.Timed || r.dated != wasDated):
			return nil, r.table.Errorf(r.columns["from"].index, "give all starts alike: in rounds, as times, or as dates")
		}
		rows = append(rows, row)
	}
	if r.dated {
		countFromFirst(rows)
	}
	return rows, r.table.Err()
}

func countFromFirst(rows []traceRow) {
	first := slices.MinFunc(rows, func(a, b traceRow) int { return cmp.Compare(a.start.N, b.start.N) }).start.N
	for i := range rows {
		rows[i].start.N -= first
		if end := rows[i].end; end != nil {
			end.N -= first
		}
	}
}

func (r *traceReader) findColumns() error {
	r.columns = map[string]column{}
	var unknown []string
	for i, heading := range r.table.Header {
		name, unit := readHeading(heading)
		if _, twice := r.columns[name]; twice {
			return fmt.Errorf("the columns %s and %s both give %q; keep one", format.Quote(r.table.Header[r.columns[name].index]), format.Quote(heading), name)
		}
		if name != "" {
			r.columns[name] = column{i, unit}
		} else if !remarks.MatchString(heading) {
			unknown = append(unknown, heading)
		}
	}
	switch {
	case !r.has("from"):
		return fmt.Errorf("no column says when a row starts; call one from, in a header such as from,to,agent (the first row has %s)", format.List(r.table.Header))
	case unknown != nil:
		// To skip a mistyped condition would turn its rows into outages.
		known := slices.Sorted(maps.Keys(traceHeadings))
		return fmt.Errorf("%w; to have a column skipped, start its name with note", section.Unknown("column", unknown[0], known))
	case r.has("to") && r.has("for"):
		return errors.New("give each row an end or a length, not both")
	case r.has("source") != r.has("target"):
		return errors.New("a link needs both the columns source and target")
	}
	return nil
}

// remarks are the columns that are for people, or that a tool numbered the rows in.
var remarks = regexp.MustCompile(`(?i)^(note.*|comments?|remarks?|reason|cause|description|id|index|unnamed: \d+|)$`)

// readHeading returns the column's usual name, which is empty for an unknown one.
func readHeading(heading string) (name, unit string) {
	heading = strings.TrimSpace(heading)
	if parts := headingUnit.FindStringSubmatch(heading); parts != nil {
		heading, unit = parts[1], parts[2]+parts[3]+parts[4]
	} else if strings.EqualFold(heading, "round") {
		unit = heading
	}
	if _, err := section.ParseRate("1" + unit); err != nil { // in a rate, the case of a b matters
		unit = strings.ToLower(unit)
	}
	heading = strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(heading))
	for name, others := range traceHeadings {
		if heading == name || slices.Contains(others, heading) {
			return name, cmp.Or(unitSpellings[unit], unit)
		}
	}
	return "", ""
}

func (r *traceReader) has(name string) bool {
	_, found := r.columns[name]
	return found
}

// filled returns a column, if this row has anything in it.
func (r *traceReader) filled(name string) (column, bool) {
	c, found := r.columns[name]
	return c, found && !format.IsMissing(r.table.Text(c.index))
}

func (r *traceReader) name(name string) section.Name {
	if c, found := r.columns[name]; found {
		return section.Name(r.table.Label(c.index))
	}
	return ""
}

func (r *traceReader) row() (row traceRow, err error) {
	row = traceRow{line: r.table.Line(), place: place{r.name("agent"), r.name("source"), r.name("target")}}
	// NA may be a name, unless the row names its place in the other columns.
	switch noAgent, noLink := format.IsMissing(string(row.agent)), format.IsMissing(string(row.source)) && format.IsMissing(string(row.target)); {
	case noAgent && !noLink:
		row.agent = ""
	case noLink && !noAgent:
		row.source, row.target = "", ""
	}
	if (row.source == "") != (row.target == "") || row.agent != "" && row.source != "" {
		return row, r.table.Errorf(-1, "name an agent, or both the source and the target of a link")
	}
	if !r.OneWay && row.target < row.source {
		row.source, row.target = row.target, row.source
		row.reversed = true
	}
	if row.start, row.end, err = r.when(); err != nil {
		return row, err
	}
	hasConditions := false
	for _, known := range traceConditions {
		hasConditions = hasConditions || r.has(known.column)
		c, filled := r.filled(known.column)
		if !filled {
			continue
		}
		var choice section.Choice[Fault]
		if !strings.EqualFold(r.table.Text(c.index), "normal") {
			choice, err = known.read(r, c, row.place)
		}
		if err != nil {
			return row, r.table.Errorf(c.index, "%w", err)
		}
		row.conditions = append(row.conditions, condition{known.column, choice})
	}
	switch {
	case row.conditions != nil:
	case hasConditions:
		return row, r.table.Errorf(-1, "this row sets nothing; for an outage, write down in a column called state")
	case row.place == place{}:
		return row, r.table.Errorf(-1, "say what is out: an agent, or the source and the target of a link")
	default:
		row.conditions = []condition{{"state", r.outage(row.place)}}
	}
	return row, nil
}

// when counts from 0. A row in rounds includes its last, as a fault does.
func (r *traceReader) when() (start Length, end *Length, err error) {
	from := r.columns["from"]
	if start, r.dated, err = r.moment(from); err != nil {
		return start, nil, err
	}
	if !start.Timed {
		start.N--
		if start.N < 0 {
			return start, nil, r.table.Errorf(from.index, "rounds count from 1")
		}
	}
	c, isEnd := r.filled("to")
	if !isEnd {
		var isLength bool
		if c, isLength = r.filled("for"); !isLength {
			return start, nil, nil
		}
	}
	c.unit = cmp.Or(c.unit, from.unit)
	last, dated, err := r.moment(c)
	if !isEnd {
		last.N += start.N
	}
	switch {
	case err != nil:
		return start, nil, err
	case last.Timed != start.Timed || dated != (isEnd && r.dated):
		return start, nil, r.table.Errorf(c.index, "give a row's start and end alike: in rounds, as times, or as dates")
	case last.N < start.N:
		return start, nil, r.table.Errorf(c.index, "the row ends before it starts")
	}
	return start, &last, nil
}

var dateLayouts = []string{
	time.RFC3339Nano, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04",
	"2006/01/02 15:04:05", "02.01.2006 15:04:05",
}

func (r *traceReader) moment(c column) (l Length, dated bool, err error) {
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, r.table.Text(c.index)); err == nil && date.Year() >= 1970 && date.Year() < 2100 {
			return Length{N: date.UnixNano(), Timed: true}, true, nil
		}
	}
	c.unit = cmp.Or(c.unit, r.Unit)
	if date, found := r.unixTime(c); found {
		return Length{N: date.UnixNano(), Timed: true}, true, nil
	}
	if l, err = r.length(c); err != nil {
		return l, false, r.table.Errorf(c.index, "%w", err)
	}
	return l, false, nil
}

// unixTime reads seconds or milliseconds since 1970. From 2001 to 2096 their size tells them from each other, and from any Length.
func (r *traceReader) unixTime(c column) (time.Time, bool) {
	number, err := r.table.Parse(r.table.Text(c.index))
	for unit, perSecond := range map[string]float64{"s": 1, "ms": 1e3} {
		if seconds := number / perSecond; err == nil && cmp.Or(c.unit, unit) == unit && seconds >= 1e9 && seconds < 4e9 {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))), true
		}
	}
	return time.Time{}, false
}

func (r *traceReader) length(c column) (Length, error) {
	text := r.table.Text(c.index)
	if number, err := r.table.Parse(text); err == nil && !math.IsNaN(number) {
		if c.unit == "" && number != 0 {
			return Length{}, fmt.Errorf(`%s has no unit; write it as in %[1]ss, or put the unit in the heading, as in "%s (s)" or "%[2]s (rounds)"`, text, r.table.Header[c.index])
		}
		text = strconv.FormatFloat(number, 'f', -1, 64) + strings.TrimSuffix(cmp.Or(c.unit, "s"), "rounds")
	}
	l, err := ParseLength(text)
	if err != nil {
		return l, fmt.Errorf("want a time such as 10s, a whole number of rounds, or a date such as 2024-01-31 14:30:00, not %s", format.Quote(text))
	}
	return l, nil
}
