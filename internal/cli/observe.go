package cli

import "github.com/spf13/cobra"

func (*app) observeCommands() []*cobra.Command { return nil }
