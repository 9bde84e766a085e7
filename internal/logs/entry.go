package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/psimesh/psimesh/internal/format"
)

// Entry is one line of a log.
type Entry struct {
	Time    time.Time
	Level   zapcore.Level
	Role    string
	Host    *int
	Member  string // the host or observer that a coordinator's line is about
	Agent   string
	Agents  Names // those that an event concerns
	Round   *int
	Event   string
	Message string

	line []byte
}

// Names is a list of agents. Where a line has a count in its place, it is empty.
type Names []string

// UnmarshalJSON reads a list of names, and passes over anything else.
func (n *Names) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*[]string)(n))
	return nil
}

// Parse reads a line. One that is not JSON, as a kill may leave, becomes the message of a warning.
func Parse(line []byte) *Entry {
	e := &Entry{line: line}
	if json.Unmarshal(line, e) != nil {
		e = &Entry{Level: zapcore.WarnLevel, Role: Coordinator, Message: "a damaged log line: " + strings.TrimSpace(string(line))}
		e.line, _ = json.Marshal(map[string]any{"level": e.Level, "role": e.Role, "message": e.Message}) // strings only
		e.line = append(e.line, '\n')
	}
	return e
}

// JSON returns the line as it was written.
func (e *Entry) JSON() []byte { return e.line }

// Source names who wrote the line.
func (e *Entry) Source() string {
	switch {
	case e.Agent != "":
		return "agent " + format.Printable(e.Agent)
	case e.Host != nil && e.Role == Agent:
		return fmt.Sprintf("host %d", *e.Host)
	}
	return format.Printable(e.Role)
}

var hostMention = regexp.MustCompile(`\bhost[ -](\d+)\b`)

// Hosts returns the host that wrote the line, or else those that it is about.
func (e *Entry) Hosts() (hosts []int) {
	if e.Host != nil {
		return []int{*e.Host}
	}
	for _, mention := range hostMention.FindAllStringSubmatch(e.Member+" "+e.Message, -1) {
		if host, err := strconv.Atoi(mention[1]); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// shownElsewhere are the fields that Details leaves out.
var shownElsewhere = []string{"time", "level", "run", "role", "host", "agent", "round", "event", "message"}

// Details returns the other fields, as key=value, in the order in which they were written.
func (e *Entry) Details() string {
	var details []string
	fields := json.NewDecoder(bytes.NewReader(e.line))
	fields.UseNumber()
	for _, err := fields.Token(); err == nil && fields.More(); {
		var value any
		token, _ := fields.Token() // Parse has read it all
		key, _ := token.(string)
		// An event's message names its agents.
		if err = fields.Decode(&value); !slices.Contains(shownElsewhere, key) && value != "" && (key != "agents" || e.Agents == nil) {
			details = append(details, key+"="+brief(value))
		}
	}
	return format.Printable(strings.Join(details, " "))
}

// brief rounds fractions, and quotes only the text that needs it.
func brief(value any) string {
	switch value := value.(type) {
	case json.Number:
		if number, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			return fmt.Sprintf("%.5g", number)
		}
	case string:
		if value == "" || strings.ContainsAny(value, ` "=[]`) {
			return strconv.Quote(value)
		}
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = brief(item)
		}
		return "[" + strings.Join(items, " ") + "]"
	}
	return fmt.Sprint(value)
}

// Text returns the line for people, without a line end.
func (e *Entry) Text(p Paint) string {
	source := e.Source()
	text := p.Faint(e.Time.Local().Format("15:04:05.000")) + " " + p.Source(source) + strings.Repeat(" ", max(12-len(source), 1))
	switch {
	case e.Level >= zapcore.ErrorLevel:
		text += p.Bad("error: ")
	case e.Level == zapcore.WarnLevel:
		text += p.Warn("warning: ")
	}
	if e.Round != nil {
		text += p.Faint(fmt.Sprintf("round %d: ", *e.Round))
	}
	text += format.Printable(e.Message)
	if details := e.Details(); details != "" {
		text += "  " + p.Faint(details)
	}
	return text
}
