package proto

import (
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/proto/plan"
)

func TestEveryAgentHasOneHostOfNearlyEqualSize(t *testing.T) {
	for agents := 1; agents <= 40; agents++ {
		for hosts := 1; hosts <= 45; hosts++ {
			p, next := Placement{Agents: agents, Hosts: hosts}, 0
			for host := range Member(hosts) {
				first, end := p.Range(host)
				if first != next || end-first < agents/hosts || end-first > agents/hosts+1 {
					t.Fatalf("%+v: %v has agents %d to %d", p, host, first, end)
				}
				for ; next < end; next++ {
					if p.Host(next) != host {
						t.Fatalf("%+v: agent %d is on %v, and in the range of %v", p, next, p.Host(next), host)
					}
				}
			}
			if next != agents {
				t.Fatalf("%+v places %d agents", p, next)
			}
		}
	}
}

func TestAHeaderHasTheDocumentedLayout(t *testing.T) {
	h := Header{Incarnation: 0x0302, Epoch: 4, Agent: 5, Exchange: plan.Exchange{Round: 0x0106, Step: 1}, Part: 1, Parts: 2, Offset: 8, Size: 9}
	message := make([]byte, HeaderSize+1)
	h.Put(message)
	want := []byte{Version, 1, 2, 3, 4, 0, 0, 0, 5, 0, 0, 0, 6, 1, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 8, 0, 0, 0, 9, 0, 0, 0, 0}
	var read Header
	if !slices.Equal(message, want) || !read.Read(message) || read != h {
		t.Errorf("wrote %v, and read %+v", message, read)
	}
	if read.Read(append(message, 0)) || read.Read(message[:HeaderSize-1]) {
		t.Error("took a part that overruns its frame, or half a header")
	}
}

func TestARunsNameCannotReachOtherSubjects(t *testing.T) {
	for _, name := range []string{"", "a.b", "*", ">", "a b", "a\n", strings.Repeat("a", 65)} {
		if _, err := NewSubjects(name); err == nil {
			t.Errorf("took the name %q", name)
		}
	}
	if s, err := NewSubjects("my-run_1"); err != nil || s.Psi(17) != "psimesh.my-run_1.psi.17" {
		t.Errorf("subject %q, error %v", s.Psi(17), err)
	}
}
