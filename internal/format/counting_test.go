package format

import (
	"strings"
	"testing"
)

func TestARowThatCountsInFloatsIsDataWithANote(t *testing.T) {
	for text, notes := range map[string]int{
		"0.0,1.0,2.0\n0.5,1.5,2.5\n":    1,
		",0.0,1.0,2.0\n0,0.5,1.5,2.5\n": 1,
		"1.0,5.0,2.0\n0.5,1.5,2.5\n":    0,
	} {
		table, err := NewTable(strings.NewReader(text), "t.csv", Options{})
		if err != nil {
			t.Fatal(err)
		}
		if table.Header != nil || len(table.Notes) != notes {
			t.Errorf("%q has the header %q and the notes %q", text, table.Header, table.Notes)
		}
	}
}
