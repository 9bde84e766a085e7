package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	logFormatFlag = "log-format"
	textLogs      = "text"
	jsonLogs      = "json"
)

func registerLogFormat(cmd *cobra.Command) {
	cmd.Flags().String(logFormatFlag, "", "print the logs as `text`, or as json with an object to a line ($PSIMESH_LOG_FORMAT)")
}

// chooseLogFormat comes before a command runs. With JSON, every line that it prints is an object.
func (a *app) chooseLogFormat(cmd *cobra.Command, _ []string) error {
	flag := cmd.Flags().Lookup(logFormatFlag)
	if flag == nil {
		return nil
	}
	switch format := cmp.Or(flag.Value.String(), os.Getenv("PSIMESH_LOG_FORMAT"), textLogs); format {
	case textLogs:
		return nil
	case jsonLogs:
	default:
		return section.Unknown("log format", format, []string{textLogs, jsonLogs})
	}
	role := cmd.Name()
	if !slices.Contains([]string{logs.Agent, logs.Observer, logs.Broker}, role) {
		role = logs.Coordinator
	}
	name, _ := cmd.Flags().GetString("name") // the broker has none
	a.json = true
	a.jsonLog = logs.New(a.stderr, cmp.Or(name, defaultName), role)
	a.stderr = jsonLines{a.stderr, a.jsonLog}
	return nil
}

// jsonLines passes log lines on, and makes one of each line of plain text.
type jsonLines struct {
	out io.Writer
	log *zap.Logger
}

func (j jsonLines) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		switch words := strings.TrimSpace(string(line)); {
		case words == "":
		case words[0] == '{' && json.Valid(line):
			if _, err := j.out.Write(line); err != nil {
				return 0, err
			}
		default:
			j.log.Info(words)
		}
	}
	return len(text), nil
}

func (a *app) newConsole(level zapcore.Level) *logs.Console {
	console := logs.NewConsole(a.stderr, level)
	console.JSON = a.jsonLog != nil
	return console
}

// say prints a message of the command's own.
func (a *app) say(level zapcore.Level, text string) {
	if a.jsonLog != nil {
		a.jsonLog.Log(level, text)
		return
	}
	fmt.Fprintln(a.stderr, printableLines(text))
}
