package launch

import "github.com/psimesh/psimesh/proto/control"

func (*Live) observeHandlers() control.Handlers { return nil }
