package cost

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

func TestCategoriesAreTheirZeroOneColumns(t *testing.T) {
	const words = "x,hue,who,y\n1,red,ann,1\n2,blue,bob,0\n3,red,cy,0\n4,blue,di,1\n"
	for _, c := range [][3]string{
		{words, ``, "x,b,r,y\n1,0,1,1\n2,1,0,0\n3,0,1,0\n4,1,0,1\n"},
		{words, `,"categories":"drop-first"`, "x,r,y\n1,1,1\n2,0,0\n3,1,0\n4,0,1\n"},
		{words, `,"categories":"skip"`, "x,y\n1,1\n2,0\n3,0\n4,1\n"},
		{"hue,y\nred,p\nblue,e\nred,e\nblue,p\n", ``, "b,r,y\n0,1,1\n1,0,0\n0,1,0\n1,0,1\n"},
		{"Unnamed: 0,x,y\n0,7,1\n1,5,0\n", ``, "x,y\n7,1\n5,0\n"},
		{"zip,y\n7,1\n5,0\n", `,"categorical":["zip"]`, "a,b,y\n0,1,1\n1,0,0\n"},
		{"x,y\n1,'1'\n-999,'1'\n2,'-1'\n", `,"missing":["-999"],"incomplete_rows":"skip"`, "x,y\n1,1\n2,-1\n"},
		{"1 1:0.5 2:1#a\n2 1:1 2:3#b c\n", ``, "a,b,y\n0.5,1,1\n1,3,2\n"},
		{"1e-05 1:0.5 2:1\n2e-05 1:1 2:3\n", ``, "a,b,y\n0.5,1,1\n1,3,2\n"},
	} {
		got, _ := mustSplit(t, "logistic", `{"data":{"file":"d"`+c[1]+`}}`, setting(c[0], "p"))
		if want, _ := mustSplit(t, "logistic", `{"data":{"file":"d"}}`, setting(c[2], "p")); !reflect.DeepEqual(got.Shards, want.Shards) {
			t.Errorf("%q %s: got %v, want %v", c[0], c[1], got.Shards, want.Shards)
		}
	}
}

func TestWhatIsDoubtfulInATableIsSaid(t *testing.T) {
	for _, c := range [][3]string{
		{"id,x,y\n1,5,1\n2,6,0\n", "", `the features include "id"`},
		{"x,y\n1,1\n2,0\n-999,1\n", "", "set missing: [-999]"},
		{",x,y\n0,5,1\n1,6,0\n2,7,0\n3,6,1\nmean,6,0\n", "", "totals or statistics"},
		{"x,y\n1,up\n2,Up\n", "", `different classes`},
		{"who,y\nann,1\nbob,0\n", "", "no feature is left"},
		{"1,2 1:0.5 2:1\n2,3 1:1 2:3\n", "", "several labels"},
		{"x,y\n1,a\n2,b\n", "x,y\n1,a.\n", `classes that the training rows lack: "a."`},
		{"c,y\np,1\nq,0\np,1\nq,0\n", "c,y\nr,1\n", "in 1 held-out row"},
	} {
		s, keys := setting("", "p"), `{"data":{"file":"d"}}`
		s.Files = testkit.Files{"d": c[0], "e": c[1]}
		if c[1] != "" {
			keys = `{"data":{"file":"d","held_out_file":"e"}}`
		}
		problem, _, err := split("logistic", keys, s)
		said := fmt.Sprint(err)
		if err == nil {
			said = fmt.Sprint(problem.Notes)
		}
		if !strings.Contains(said, c[2]) {
			t.Errorf("%q: got %s, want %s", c[0], said, c[2])
		}
	}
}

func TestAnIndexWithoutAHeaderIsNamed(t *testing.T) {
	problem, _ := mustSplit(t, "least-squares", `{"data":{"file":"d","label":"2"}}`, setting("0,0.5,1.5\n1,0.25,2\n2,3,1\n", "p"))
	if notes := fmt.Sprint(problem.Notes); !strings.Contains(notes, `the features include "0";`) {
		t.Errorf("got %s", notes)
	}
}

func TestReadingsInLongFormAreTheWideOnes(t *testing.T) {
	got, _ := mustSplit(t, "series", `{"data":{"file":"d","series_column":"who","missing":["-99"]},"repeat":true}`,
		setting("time,who,v\n2,a,3\n1,b,2\n1,a,1\n2,b,-99\n", "a", "b"))
	want, _ := mustSplit(t, "series", `{"data":{"file":"d"},"repeat":true}`, setting("a,b\n1,2\n3,\n", "a", "b"))
	if fmt.Sprint(got.Shards) != fmt.Sprint(want.Shards) {
		t.Errorf("got %v, want %v", got.Shards, want.Shards)
	}
}
