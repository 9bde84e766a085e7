package cli

import "github.com/spf13/cobra"

func (*app) weightsCommands() []*cobra.Command { return nil }
