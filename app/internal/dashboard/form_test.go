package dashboard

import (
	"encoding/json"
	"testing"

	"github.com/psimesh/psimesh/app/internal/launch"
)

func TestTheFormTakesTheCommandLinesWords(t *testing.T) {
	for line, want := range map[string]launch.AddFault{
		"loss probability=0.3":                          {Fault: "kind: loss\nprobability: 0.3"},
		" psimesh fault add crash agents=3,17 --for 50": {Fault: "kind: crash\nagents: [3,17]", Rounds: 50},
		`cut links=[[3, "a ]b"]] --for=5`:               {Fault: "kind: cut\nlinks: [[3, \"a ]b\"]]", Rounds: 5},
		"crash 'agents=New York'":                       {Fault: "kind: crash\nagents: [New York]"},
		"'{kind: cut, links: [[3, 7]]}'":                {Fault: "{kind: cut, links: [[3, 7]]}"},
		"kind: loss, probability: 0.3":                  {Fault: "{kind: loss, probability: 0.3}"},
		`{"kind":"crash","agents":["it's  \"}\\"]}`:     {Fault: `{"kind":"crash","agents":["it's  \"}\\"]}`},
		"loss probability 0.3":                          {},
		"loss --for ever":                               {},
		"  ":                                            {},
	} {
		body, _ := json.Marshal(launch.AddFault{Fault: line})
		body, err := readFaultForm(body)
		var got launch.AddFault
		if err == nil {
			err = json.Unmarshal(body, &got)
		}
		if got.Fault != want.Fault || got.Rounds != want.Rounds || (err == nil) != (want.Fault != "") {
			t.Errorf("%s gives %+v, %v; want %+v", line, got, err, want)
		}
	}
}

func TestTheFormRefusesTwoLengths(t *testing.T) {
	for _, line := range []string{"loss --for 100", "loss --for 5s"} {
		body, _ := json.Marshal(launch.AddFault{Fault: line, Rounds: 50})
		if body, err := readFaultForm(body); err == nil {
			t.Errorf("%s, with 50 in the field for rounds, gives %s", line, body)
		}
	}
}
