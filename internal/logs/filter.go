package logs

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Query asks for some lines, in the words of a flag or a form. What is left empty asks for all.
type Query struct {
	Agents, Roles    []string
	Hosts            []int
	Level            string
	Rounds           string // N, FROM-TO, FROM- or -TO
	Since            string // a duration before now, or a time
	Include, Exclude string // regular expressions
}

// Filter keeps the entries for which all of its tests hold.
type Filter []func(*Entry) bool

// Keeps reports whether an entry was asked for.
func (f Filter) Keeps(e *Entry) bool {
	return !slices.ContainsFunc(f, func(holds func(*Entry) bool) bool { return !holds(e) })
}

// Filter reads the query.
func (q Query) Filter() (f Filter, err error) {
	if len(q.Agents) > 0 {
		names := map[string]bool{}
		for _, name := range q.Agents {
			names[name] = true
		}
		asked := func(name string) bool { return names[name] }
		f = append(f, func(e *Entry) bool { return e.Agent != "" && asked(e.Agent) || slices.ContainsFunc(e.Agents, asked) })
	}
	if len(q.Hosts) > 0 {
		f = append(f, func(e *Entry) bool {
			return slices.ContainsFunc(e.Hosts(), func(host int) bool { return slices.Contains(q.Hosts, host) })
		})
	}
	for _, role := range q.Roles {
		if roles := []string{Agent, Coordinator, Observer, Broker}; !slices.Contains(roles, role) {
			return nil, section.Unknown("role", role, roles)
		}
	}
	if len(q.Roles) > 0 {
		f = append(f, func(e *Entry) bool { return slices.Contains(q.Roles, e.Role) })
	}
	for _, part := range []struct {
		text string
		read func(string) (func(*Entry) bool, error)
	}{{q.Level, fromLevel}, {q.Rounds, inRounds}, {q.Since, since}, {q.Include, matching(true)}, {q.Exclude, matching(false)}} {
		if part.text == "" {
			continue
		}
		holds, err := part.read(part.text)
		if err != nil {
			return nil, err
		}
		f = append(f, holds)
	}
	return f, nil
}

// ParseHosts reads lists such as 1,2 or 0..3. A host may be written as the log names it: host 1, or host-1.
func ParseHosts(lists []string) (hosts []int, err error) {
	var names []section.Name
	for _, item := range strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool { return r == ',' }) {
		item = strings.TrimSpace(item)
		if number, named := strings.CutPrefix(item, "host"); named {
			item = strings.TrimLeft(number, " -")
		}
		names = append(names, section.Name(item))
	}
	if names, err = section.Groups(nil).Expand(names); err != nil {
		return nil, err
	}
	for _, name := range names {
		host, err := strconv.Atoi(string(name))
		if err != nil || host < 0 {
			return nil, fmt.Errorf("%s is no host; write its number, such as 1, 1,2 or 0..3", format.Quote(string(name)))
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// ParseLevel reads the name of a level. Others are further names that the caller takes.
func ParseLevel(name string, others ...string) (zapcore.Level, error) {
	level, err := zapcore.ParseLevel(name)
	if err != nil || level > zapcore.ErrorLevel {
		return 0, section.Unknown("log level", name, append([]string{"debug", "info", "warn", "error"}, others...))
	}
	return level, nil
}

func fromLevel(text string) (func(*Entry) bool, error) {
	level, err := ParseLevel(text)
	return func(e *Entry) bool { return e.Level >= level }, err
}

func inRounds(text string) (func(*Entry) bool, error) {
	first, last, isRange := strings.Cut(strings.NewReplacer("..", "-", ":", "-", " ", "").Replace(text), "-")
	if !isRange {
		last = first
	}
	bounds, valid := [2]int{0, math.MaxInt}, first+last != ""
	for i, digits := range []string{first, last} {
		if digits != "" {
			round, err := strconv.Atoi(digits)
			bounds[i] = round
			valid = valid && err == nil
		}
	}
	if !valid || bounds[0] > bounds[1] {
		return nil, fmt.Errorf("%s is no range of rounds; write 500, 500-1000, 500- or -1000", format.Quote(text))
	}
	return func(e *Entry) bool { return e.Round != nil && bounds[0] <= *e.Round && *e.Round <= bounds[1] }, nil
}

func since(text string) (func(*Entry) bool, error) {
	start, err := time.Parse(time.RFC3339, text)
	if ago, notDuration := time.ParseDuration(text); notDuration == nil && ago >= 0 {
		start = time.Now().Add(-ago)
	} else if err != nil {
		return nil, fmt.Errorf("%s is neither a duration such as 90s nor a time such as 2025-01-31T12:00:00Z", format.Quote(text))
	}
	return func(e *Entry) bool { return !e.Time.Before(start) }, nil
}

// matching looks at a line's words, and not at its time or round.
func matching(wanted bool) func(string) (func(*Entry) bool, error) {
	return func(text string) (func(*Entry) bool, error) {
		pattern, err := regexp.Compile(text)
		return func(e *Entry) bool {
			return wanted == slices.ContainsFunc([]string{e.Message, e.Event, e.Source(), e.Details()}, pattern.MatchString)
		}, err
	}
}
