package launch

import "github.com/psimesh/psimesh/proto/control"

func (*Live) statusHandlers() control.Handlers { return nil }
