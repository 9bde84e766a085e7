package dashboard

import (
	"bytes"
	"net/url"
	"path/filepath"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/logs"
)

type logLines struct {
	Lines []logLine `json:"lines"`
	Next  int64     `json:"next"`
	More  bool      `json:"more"`
}

type logLine struct {
	Level string `json:"level"`
	Text  string `json:"text"`
}

// readLog filters the next stretch of a log, and returns no more lines than a tab keeps.
func readLog(s runView, query url.Values) (logLines, error) {
	const chunks, maxLines = 8, 300
	filter, err := logFilter(s, query)
	if err != nil {
		return logLines{}, err
	}
	chunk, kept := logs.Chunk{More: true}, []*logs.Entry{}
	chunk.Next, _ = strconv.ParseInt(query.Get("offset"), 10, 64) // else from the start
	for i := 0; i < chunks && chunk.More; i++ {
		if chunk, err = logs.ReadChunk(filepath.Join(s.folder(), result.LogsFile), chunk.Next); err != nil {
			return logLines{}, err
		}
		for line := range bytes.Lines(chunk.Lines) {
			if e := logs.Parse(line); filter.Keeps(e) {
				kept = append(kept, e)
			}
		}
	}
	answer := logLines{[]logLine{}, chunk.Next, chunk.More}
	for _, e := range kept[max(len(kept)-maxLines, 0):] {
		answer.Lines = append(answer.Lines, logLine{e.Level.String(), e.Text(false)})
	}
	return answer, nil
}

func logFilter(s runView, query url.Values) (_ logs.Filter, err error) {
	q := logs.Query{Roles: query["role"], Level: query.Get("level"), Rounds: query.Get("rounds"), Include: query.Get("grep")}
	if q.Hosts, err = logs.ParseHosts(query["host"]); err != nil {
		return nil, err
	}
	if query.Has("agent") {
		roster, err := s.roster()
		if err != nil {
			return nil, err
		}
		if q.Agents, err = roster.Expand(query["agent"]); err != nil {
			return nil, err
		}
	}
	return q.Filter()
}
