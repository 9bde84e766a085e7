package launch

import "github.com/psimesh/psimesh/proto/control"

func (*Live) faultHandlers() control.Handlers { return nil }
