package cli

import (
	"fmt"
	"testing"

	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/coordinator/result"
)

func TestMembersHearTheCauseOfAFailureAlone(t *testing.T) {
	ending := endingOf(fmt.Errorf("%w: the disk is full", experiment.ErrFailed))
	if ending.Status != result.Failed || ending.Message != "the disk is full" {
		t.Errorf("the ending is %+v", ending)
	}
}
