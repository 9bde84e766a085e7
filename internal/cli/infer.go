package cli

import "github.com/spf13/cobra"

func (*app) inferCommands() []*cobra.Command { return nil }
