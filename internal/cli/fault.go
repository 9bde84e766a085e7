package cli

import "github.com/spf13/cobra"

func (*app) faultCommands() []*cobra.Command { return nil }
