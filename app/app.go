// Package app joins the command line and the roles. It is not a supported API:
// use package psimesh.
package app

import (
	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/app/internal/cli"
	"github.com/psimesh/psimesh/app/internal/compare"
)

// Comparison is comparison.json.
type Comparison = compare.Comparison

// ComparedRun is one of its runs.
type ComparedRun = compare.Run

// Main runs one command, and returns its exit code.
func Main(args []string, extensions agent.Kinds) int { return cli.Main(args, extensions) }
