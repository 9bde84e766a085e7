//go:build !linux

package machine

import "errors"

func fromResourceLimits() (uint64, error) { return 0, errors.ErrUnsupported }
