package estimate_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

func TestACheckpointGoesOnToTheSameBits(t *testing.T) {
	for _, estimator := range []string{"innovation", "latent", "whitened"} {
		t.Run(estimator, func(t *testing.T) { checkCheckpoints(t, estimator) })
	}
}

func checkCheckpoints(t *testing.T, estimator string) {
	n := newNetwork(6, sparse(6, 2, 1), 4, 3, false)
	n.taps.Estimator, n.taps.LongestStall = estimator, 3
	n.spoil = func(round int, psi, _ [][]float64) {
		if round/100 == 12 {
			psi[1] = nil
		}
	}
	steady, restored := n.tomograph(t), n.tomograph(t)
	for _, round := range []int{500, 1001, 1002, 1137, 1250, 1777} {
		n.runTo(round, steady, restored)
		restored.Interim()
		data, err := restored.MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		restored = n.tomograph(t)
		if err := restored.UnmarshalBinary(data); err != nil {
			t.Fatal(err)
		}
	}
	n.runTo(2000, steady, restored)
	if !reflect.DeepEqual(steady.Result(), restored.Result()) {
		t.Error("the restored tomograph gives another result")
	}
}

func TestACheckpointOfOtherTapsOrDamagedIsRefused(t *testing.T) {
	n := newNetwork(6, sparse(6, 2, 1), 4, 3, false)
	tomograph := n.tomograph(t)
	n.runTo(1200, tomograph)
	data, err := tomograph.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	if newNetwork(6, sparse(6, 2, 1), 5, 3, false).tomograph(t).UnmarshalBinary(data) == nil {
		t.Error("five taps took the checkpoint of four")
	}
	before := tomograph.Result()
	for _, damaged := range [][]byte{nil, data[:len(data)/2], data[:2]} {
		if tomograph.UnmarshalBinary(damaged) == nil || !reflect.DeepEqual(tomograph.Result(), before) {
			t.Errorf("%d damaged bytes were accepted, or changed the result", len(damaged))
		}
	}
}

func TestMemoryGrowsOnlyWithTheLogarithmOfTheRounds(t *testing.T) {
	n := newNetwork(7, sparse(7, 1, 0.9), 6, 1, true)
	tomograph := n.tomograph(t)
	size := func(round int) int {
		n.runTo(round, tomograph)
		data, err := tomograph.MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		return len(data)
	}
	if early, late := size(6000), size(60000); late > 2*early {
		t.Errorf("ten times the rounds take %d bytes, against %d", late, early)
	}
}

func TestAReportSurvivesGob(t *testing.T) {
	sent := newNetwork(8, sparse(8, 2, 1), 8, 3, false).observe(t, 500)
	var wire bytes.Buffer
	var got score.Report
	if err := gob.NewEncoder(&wire).Encode(sent); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&wire).Decode(&got); err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(got)
	if err != nil || !reflect.DeepEqual(&got, sent) || !bytes.Contains(text, []byte(`"false_links":0,`)) {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestAResultSurvivesEncodingAndDamageIsRefused(t *testing.T) {
	n := newNetwork(2, signedBlocks(2), 6, 10, true)
	n.spoil = func(round int, psi, _ [][]float64) {
		if round/100 == 2 {
			psi[1] = nil
		}
	}
	sent := n.observe(t, 500).Result
	sent.Names[0] = "not UTF-8: \xff"
	data := estimate.EncodeResult(sent)
	if got, err := estimate.DecodeResult(data); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got another result, and the error %v", err)
	}
	sent.Pairs[3].To = 6
	for _, damaged := range [][]byte{nil, data[:len(data)/2], estimate.EncodeResult(sent)} {
		if _, err := estimate.DecodeResult(damaged); err == nil {
			t.Errorf("%d damaged bytes were accepted", len(damaged))
		}
	}
}

func TestCheckNamesTheKey(t *testing.T) {
	for want, spoil := range map[string]func(*plan.Observer){
		`estimator: unknown estimator "grangr"; did you mean "granger"?`: func(o *plan.Observer) { o.Estimator = "grangr" },
		"estimator: innovation needs each agent's w":                     func(o *plan.Observer) { o.Estimator, o.Taps = "innovation", plan.TapsPsi },
		"agents: a link needs two taps":                                  func(o *plan.Observer) { o.Names, o.Dims = o.Names[:1], o.Dims[:1] },
		"agents: 3 taps are too many":                                    func(o *plan.Observer) { o.Blocks, o.Dims = true, []int{200, 200, 200} },
		"level:":                                                         func(o *plan.Observer) { o.Level = 1 },
	} {
		o := newNetwork(0, sparse(0, 2, 1), 3, 1, false).taps
		spoil(&o)
		if err := estimate.Check(o); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	for name, n := range map[string]*network{
		"psi, 200 trials":   sectionIV(1),
		"state, 1 trial":    newNetwork(1, sparse(1, 5, 1), 20, 1, false),
		"state, 200 trials": newNetwork(1, sparse(1, 5, 1), 20, 200, false),
	} {
		b.Run(name, func(b *testing.B) {
			var psi, w [251][][]float64
			for i := range psi {
				n.step()
				for tap := range n.taps.Names {
					psi[i] = append(psi[i], append([]float64(nil), n.psi[tap]...))
					w[i] = append(w[i], append([]float64(nil), n.w[tap]...))
				}
			}
			tomograph := n.tomograph(b)
			for round := n.taps.FromRound; b.Loop(); round++ {
				tomograph.Add(round, psi[round%len(psi)], w[round%len(w)])
			}
		})
	}
}
