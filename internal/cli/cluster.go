package cli

import "github.com/spf13/cobra"

func (*app) clusterCommands() []*cobra.Command { return nil }
