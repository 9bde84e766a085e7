// Package cli is the command line: flags in, text and an exit code out.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/format"
)

// app is what all commands share. Results go to stdout, and all else to stderr.
type app struct {
	args           []string
	extensions     agent.Kinds
	stdout, stderr io.Writer
	json           bool
	allowExec      bool
	jsonLog        *zap.Logger // set if every line of output is to be JSON
}

// Main runs one command, and returns its exit code.
func Main(args []string, extensions agent.Kinds) int {
	ctx, stop := notifySignals()
	defer stop()

	a := &app{args: args, extensions: extensions, stdout: os.Stdout, stderr: os.Stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	code := exitCodeOf(err)
	switch {
	case err == nil || code == exitPipeClosed:
		return code
	case code == 0 && ctx.Err() != nil:
		code = exitInterrupted
		err = experiment.ErrInterrupted
	case code == 0:
		code = exitBadInput
	}
	a.say(zap.ErrorLevel, "psimesh: "+err.Error())
	return code
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "psimesh",
		Short: "Emulate networks of learning agents on real message passing",
		Example: `  psimesh run                        # the demo
  psimesh init > mine.yaml           # a scenario to edit
  psimesh run mine.yaml --seed 7`,
		SilenceErrors: true, SilenceUsage: true, PersistentPreRunE: a.chooseLogFormat,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.SetFlagErrorFunc(flagError)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON")
	root.PersistentFlags().BoolVar(&a.allowExec, "allow-exec", false, "let a scenario run the command of an exec task or strategy on this machine")

	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Experiments:", []*cobra.Command{a.runCommand(), a.initCommand(), a.checkCommand(), a.searchCommand(), a.resumeCommand(), a.replayCommand()}},
		{"Looking into a run, or disturbing it:", []*cobra.Command{a.statusCommand(), a.logsCommand(), a.viewCommand(), a.observeCommand(), a.faultCommand(), a.pauseCommand(), a.continueCommand(), a.stopCommand()}},
		{"Without a run:", []*cobra.Command{a.weightsCommand(), a.inferCommand(), a.schemaCommand()}},
		{"Clusters:", append(a.clusterCommands(), a.kubeCommand())},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

func flagError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// argumentOr returns a command's optional argument.
func argumentOr(args []string, fallback string) string {
	if len(args) == 0 {
		return fallback
	}
	return args[0]
}

func (a *app) kinds() agent.Kinds { return agent.AllKinds(a.extensions, a.allowExec) }

func (a *app) printJSON(value any) error {
	if a.jsonLog != nil {
		return json.NewEncoder(a.stdout).Encode(value)
	}
	return report.JSON(value)(a.stdout)
}

// writeOut writes text to a new file or, without a path, to stdout.
func (a *app) writeOut(path, text string, mode os.FileMode) error {
	if path == "" {
		_, err := fmt.Fprint(a.stdout, text)
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// printableLines makes text of several lines safe on a terminal.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = format.Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}
