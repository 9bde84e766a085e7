package schedule_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

// texts are files by name.
type texts map[section.File]string

func (t texts) Open(name section.File) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(t[name])), nil
}

const pace = 10 * time.Millisecond

// inWindows writes a fault once for each pair of a first and a last round.
func inWindows(keys string, rounds ...int) string {
	var faults []string
	for pair := range slices.Chunk(rounds, 2) {
		faults = append(faults, fmt.Sprintf(`{%s,"from_round":%d,"to_round":%d}`, keys, pair[0], pair[1]))
	}
	return strings.Join(faults, ",")
}

func TestAShortFormGivesTheBitsOfItsFaultsWrittenOut(t *testing.T) {
	const cut, delay = `"kind":"cut","links":[["0","1"]]`, `"kind":"delay","rounds":2,"agents":["3"]`
	crash := func(agents string, rounds ...int) string {
		return inWindows(`"kind":"crash","state":"lose","agents":[`+agents+`]`, rounds...)
	}
	files := texts{
		"outages":    "from,to,agent,source,target\n50ms,100ms,2,NA,NA\n80ms,0.2s,NA,0,1\n70ms,120ms,2,,\n",
		"rounds":     "from_round,to_round,agent\n1,3,east\n",
		"conditions": "time (ms),source,target,delay (rounds),state\n100,1,0,2,\n200,0,1,0,down\n250,0,1,,up\n",
		"dates":      "start,end,node\n2024-01-31 14:30:00.25,2024-01-31 14:30:00.3,5\n2024-01-31 14:30:00,2024-01-31 14:30:00.05,4\n",
	}
	for short, long := range map[string]string{
		`{"kind":"loss","probability":0.4,"burst":3,"from":"100ms","for":"50ms"}`: inWindows(`"kind":"loss","probability":0.4,"burst":3`, 11, 15),
		`{"kind":"churn","probability":0.2,"downtime":2,"from":"95ms","for":20}`:  inWindows(`"kind":"churn","probability":0.2,"downtime":2`, 11, 30),
		`{"kind":"drift","jump":1,"from":"0.2s"}`:                                 `{"kind":"drift","jump":1,"from_round":21}`,
		`{"kind":"join","agents":["2"],"from":"0.2s"}`:                            `{"kind":"join","agents":["2"],"from_round":21}`,
		`{` + cut + `,"for":2,"repeat":5,"to":"0.11s"}`:                           inWindows(cut, 1, 2, 6, 7, 11, 11),
		`{` + cut + `,"from_round":4,"for":"25ms"}`:                               inWindows(cut, 4, 6),
		`{` + cut + `,"from":"50ms","for":"30ms","repeat":"125ms"}`:               inWindows(cut, 6, 8, 19, 21, 31, 33),
		`{` + cut + `,"for":"4ms","repeat":"15ms","to_round":9}`:                  inWindows(cut, 1, 1, 4, 4, 7, 7),
		`{` + delay + `,"from":5,"for":3,"repeat":10,"times":3}`:                  inWindows(delay, 5, 7, 15, 17, 25, 27),
		`{` + delay + `,"from":5,"for":3,"repeat":4,"to_round":14}`:               inWindows(delay, 5, 7, 9, 11, 13, 14),

		`{"kind":"crash","state":"lose","agents":["5","1","2"],"rolling":2,"from":"50ms","for":"20ms","repeat":"0.1s"}`: crash(`"5","1"`, 6, 7) + "," + crash(`"2"`, 16, 17),
		`{"kind":"crash","state":"lose","hosts":[2,0],"of":3,"rolling":1,"from":3,"for":4,"times":3}`:                   crash(`"6","7"`, 3, 6, 11, 14) + "," + crash(`"0","1","2"`, 7, 10),
		`{"kind":"byzantine","agents":["1","2"],"rolling":1,"for":5}`:                                                   inWindows(`"kind":"byzantine","agents":["1"]`, 1, 5) + "," + inWindows(`"kind":"byzantine","agents":["2"]`, 6, 10),

		`{"kind":"cut","hosts":[1],"of":4}`:                             `{"kind":"cut","agents":["2","3"]}`,
		`{"kind":"cut","links":[["east","2..3"]],"direction":"out"}`:    `{"kind":"cut","links":[["0","2"],["1","2"],["1","3"]],"direction":"out"}`,
		`{"kind":"partition","agents":["0","1"],"direction":"in"}`:      `{"kind":"cut","links":[["0","2"],["1","2"],["1","3"],["0","7"],["0","6"],["1","7"]],"direction":"in"}`,
		`{"kind":"trace","file":"outages","state":"lose"}`:              crash(`"2"`, 6, 12) + "," + inWindows(cut, 9, 20),
		`{"kind":"trace","file":"rounds","state":"lose","repeat":15}`:   crash(`"0","1"`, 1, 3, 16, 18, 31, 33),
		`{"kind":"trace","file":"conditions"}`:                          inWindows(`"kind":"delay","rounds":2,"links":[["0","1"]]`, 11, 20) + "," + inWindows(cut, 21, 25),
		`{"kind":"trace","file":"dates","state":"lose","from":"100ms"}`: crash(`"4"`, 11, 15) + "," + crash(`"5"`, 36, 40),
	} {
		for _, coping := range []string{`{}`, `{"repair":"off","damping":"always"}`} {
			w := world{rounds: 40, pace: pace, trials: 2, noise: 0.1, coping: coping, files: files, groups: section.Groups{"east": {"0", "1"}}}
			w.faults = long
			want := w.start(t).to(40).digest()
			w.faults = short
			if w.start(t).to(7).resume().to(16).resume().to(40).digest() != want {
				t.Errorf("with the coping %s, %s differs from %s", coping, short, long)
			}
			w.faults = ""
			if w.start(t).to(40).digest() == want {
				t.Errorf("%s does nothing", long)
			}
		}
	}
}

func TestLiveFaultsInTimeAreStoredSoThatTheyRepeat(t *testing.T) {
	w := world{rounds: 60, pace: pace, trials: 2, noise: 0.1, files: texts{"t": "from,for,agent,loss\n0,50ms,2,40%\n20ms,1s,3,0.5\n"},
		faults: `{"kind":"noise","variance":1,"from":"0.4s"},{"kind":"loss","probability":0.5,"for":"20ms","repeat":"70ms"}`}
	r := w.start(t).to(9)
	for text, want := range map[string][2]int{
		`{"kind":"crash","hosts":[1],"of":2,"for":"35ms"}`:              {11, 14},
		`{"kind":"straggler","rolling":3,"for":"20ms","repeat":"30ms"}`: {11, 18},
		`{"kind":"cut","agents":["1"],"from":"0.3s","for":2}`:           {31, 32},
		`{"kind":"trace","file":"t"}`:                                   {11, 112},
	} {
		if got := testkit.Must(r.schedule.Add(parseFaults(text)[0], 0, r.save)); [2]int{got.From, got.To} != want {
			t.Errorf("%s acts %s, want %v", text, got.Rounds(), want)
		}
	}
	r.to(22)
	testkit.Must(r.schedule.Remove([]string{"loss", "trace", "noise"}, r.save))
	r.to(60)
	for _, f := range r.setting.Faults {
		if crash, ok := f.Value.(*fault.Crash); ok && (crash.Hosts != nil || !slices.Equal(crash.Agents, []section.Name{"4", "5", "6", "7"})) {
			t.Errorf("the host was stored as %+v", crash)
		}
	}
	again := w.start(t)
	again.setting.Faults = r.setting.Faults
	again.boot()
	if again.to(60).digest() != r.digest() {
		t.Error("the stored faults give other bits")
	}
}

func TestATraceHasDownWhomItsRowsSay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	table, want := "from,for,agent\n", make([][]int, 2001)
	for range 300 {
		agent, start, length := random.IntN(8), random.IntN(19_000), random.IntN(1<<random.IntN(11))
		table += fmt.Sprintf("%d,%d,%d\n", start, length, agent)
		for round := 1; round <= 2000; round++ {
			if begins := 10 * (round - 1); start <= begins && begins < start+length && !slices.Contains(want[round], agent) {
				want[round] = append(want[round], agent)
			}
		}
	}
	r := world{rounds: 2000, pace: pace, files: texts{"t": table}, faults: `{"kind":"trace","file":"t","unit":"ms"}`}.start(t).to(2000)
	out := 0
	for round := 1; round <= 2000; round++ {
		slices.Sort(want[round])
		if got := r.schedule.At(round).Down; !slices.Equal(got, want[round]) {
			t.Fatalf("in round %d, %v are down, want %v", round, got, want[round])
		}
		out += len(want[round])
	}
	if got := r.report().Faults[0].RoundsOut; got != float64(out) {
		t.Errorf("agents counted %v rounds out, want %d", got, out)
	}
}

func TestOneTraceSavedInSeveralWaysActsAlike(t *testing.T) {
	dropped := func(table string) float64 {
		w := world{rounds: 100, pace: pace, files: texts{"t": table}, faults: `{"kind":"trace","file":"t"}`}
		return w.start(t).to(100).report().Faults[0].Dropped
	}
	want := dropped("from,to,source,target,loss\n0s,500ms,0,1,50%\n")
	if want < 35 || want > 65 {
		t.Fatalf("%g of 100 frames are dropped, want about half", want)
	}
	for _, table := range []string{
		"from,to,source,target,loss\n0s,500ms,0,1,50%\n0s,500ms,1,0,50%\n",
		"from,to,source,target,loss\n0s,500ms,0,1,50%\n0s,500ms,0,1,0.5\n",
		"timestamp,source,target,loss\n1706711400.25,0,1,50%\n1706711400.75,0,1,0\n",
		"start,end,source,target,loss\n1706711400250,1706711400750,0,1,50%\n",
		"time_s,for,source,target,loss\n1706711400,0.5,0,1,50%\n",
	} {
		if got := dropped(table); got != want {
			t.Errorf("%q drops %g frames, want %g", table, got, want)
		}
	}
}

func TestAFlappingFaultIsMeasuredWhileItActs(t *testing.T) {
	r := world{rounds: 1000, faults: `{"kind":"noise","variance":1,"from":401,"for":20,"repeat":200}`, trials: 20}.start(t).to(1000)
	effect := r.report().Faults[0]
	if want := r.decibels(801, 820); *effect.During != want || effect.After != nil || effect.Frames != 60*32 {
		t.Errorf("got %v dB over %v frames, want %v over %d", *effect.During, effect.Frames, want, 60*32)
	}
	if got := r.schedule.Stretches(700); len(got) != 2 || got[1].From != 601 || got[1].To != 620 {
		t.Errorf("got the stretches %v", got)
	}
	if got := schedule.LastChange(r.schedule.Changes(1000), 1000); got != 821 {
		t.Errorf("the last change is in round %d, want 821", got)
	}
}

func TestAFaultThatRepeatsForEverCanBePrecomputed(t *testing.T) {
	r := world{pace: pace, faults: `{"kind":"crash","count":1,"for":"1s","repeat":"2s"}`}.start(t)
	testkit.NoError(t, r.schedule.Precompute(t.Context(), nil))
	if down := r.schedule.At(2_000_000_001).Down; len(down) != 1 {
		t.Errorf("after 20 million seconds %v are down", down)
	}
}

func TestBadTimesAndTracesSayWhatIsWrong(t *testing.T) {
	for faults, want := range map[string]string{
		`{"kind":"cut","from":"1s"}`:                         `faults.0.from: a time needs a pace`,
		`{"kind":"cut","for":"1s"}`:                          `faults.0.for: a time needs a pace`,
		`{"kind":"cut","repeat":5}`:                          `faults.0.repeat: say how long the fault lasts`,
		`{"kind":"cut","for":9,"repeat":5}`:                  `faults.0.repeat: it counts from one start to the next`,
		`{"kind":"cut","for":"1s","repeat":5}`:               `faults.0.repeat: give for and repeat alike`,
		`{"kind":"cut","for":1,"times":5}`:                   `faults.0.times: `,
		`{"kind":"crash","rolling":1}`:                       `faults.0.rolling: say how long each turn lasts`,
		`{"kind":"crash","groups":[["1"]]}`:                  `faults.0.groups: these take turns`,
		`{"kind":"crash","hosts":[1]}`:                       `faults.0.hosts: say of how many`,
		`{"kind":"crash","hosts":[2],"of":2}`:                `faults.0.hosts.0: the hosts are numbered from 0 to 1`,
		`{"kind":"crash","hosts":[1],"of":2,"agents":["1"]}`: `faults.0.hosts: give agents or hosts`,
		`{"kind":"drift","jump":1,"for":1,"repeat":5}`:       `faults.0.repeat: a drift cannot repeat`,
		`{"kind":"partition","direction":"out"}`:             `faults.0.direction: a one-way partition needs`,
	} {
		setting, _, _ := world{faults: faults}.plan(t)
		_, err := schedule.New(setting)
		wantError(t, err, want)
	}
	for table, want := range map[string]string{
		"from,to,agent\n10,20,1\n":            `10 has no unit`,
		"from,to,agent\n1s,2s,1\n3s,2s,1\n":   `the row ends before it starts`,
		"from,to,agent\n1s,2s,1\n3s,4s,9\n":   `t, line 3: unknown agent "9"`,
		"from,to,source,target\n1s,2s,0,4\n":  `t, line 2: the graph has no link from "0" to "4"`,
		"from,to,agent,los\n1s,2s,1,0.1\n":    `unknown column "los"; did you mean "loss"?`,
		"from,to,agent,loss\n1s,2s,1,30\n":    `want a share from 0 to 1`,
		"from,to,agent,loss\n1s,2s,1,\n":      `this row sets nothing`,
		"from,to\n1s,2s\n":                    `say what is out`,
		"1s,2s,1\n3s,4s,1\n":                  `no column says when a row starts`,
		"from_round,to_round,agent\n0,5,1\n":  `rounds count from 1`,
		"from_round,to_round,agent\n1,5s,1\n": `give a row's start and end alike`,
		"from,to,for,agent\n1s,2s,1s,1\n":     `an end or a length, not both`,

		"from,source,target,loss\n1s,0,1,0.1\n1s,1,0,0.2\n": `t, line 3: line 2 gives the other direction of this link another loss`,
	} {
		setting, _, _ := world{pace: pace, files: texts{"t": table}, faults: `{"kind":"trace","file":"t"}`}.plan(t)
		_, err := schedule.New(setting)
		wantError(t, err, want)
	}
}
