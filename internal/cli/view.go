package cli

import "github.com/spf13/cobra"

func (*app) viewCommands() []*cobra.Command { return nil }
