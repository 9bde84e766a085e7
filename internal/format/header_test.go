package format

import (
	"slices"
	"strings"
	"testing"
)

func TestHeadersAreToldFromData(t *testing.T) {
	for text, want := range map[string][]string{
		"0.5,1.5\n2.5,3.5\n":                               nil,
		"0,0,0\n0.5,1.5,1\n":                               nil,
		"1.0,5.0,2.0\n0.5,1.5,2.5\n":                       nil,
		"2020-01-01,0.0,1.0,2.0\n2020-01-02,0.5,1.5,2.5\n": nil,
		"1,inf\n1,0.5\n":                                   nil,
		"0,1,y\n3,4,5\n":                                   {"0", "1", "y"},
		"date,7.0,9e+00\n2020-01-01,1,2\n":                 {"date", "7", "9"},
		"3,7,5\n1,2,9\n":                                   nil,
		"1.5,,\n1,2,3\n1,2,3\n":                            nil,
		"2020-01-01,0.5\n2020-01-02,1.5\n":                 nil,
		"0,1,2\n0.5,1.5,2.5\n":                             {"0", "1", "2"},
		",0,1\n0,5,6\n1,7,8\n":                             {"", "0", "1"},
		"time,2201,2209\n2014-01-01 00:00,280,279\n":       {"time", "2201", "2209"},
		"'=a,'b\n1,2\n":                                    {"=a", "'b"},
	} {
		table, err := NewTable(strings.NewReader(text), "t.csv", Options{})
		if err != nil || !slices.Equal(table.Header, want) || table.Notes != nil {
			t.Errorf("%q: got %+v, %v", text, table, err)
		}
	}
}

func TestAHeaderInFloatsReadsLikeTheCleanOne(t *testing.T) {
	const rows = "0.5,1.5,2.5\n3,4.25,5\n"
	for text, clean := range map[string]string{
		"0.0,1.0,2.0\n" + rows:                 "0,1,2\n" + rows,
		"1.0,2.0,3.0\n" + rows:                 "1,2,3\n" + rows,
		"0.00e+00,1.00e+00,2.00e+00\n" + rows:  "0,1,2\n" + rows,
		"0,0;1,0;2,0\n0,5;1,5;2,5\n3;4,25;5\n": "0,1,2\n" + rows,
		"0.0,1.0,y\n" + rows:                   "0,1,y\n" + rows,
		"t,0.0,1.0\n" + rows:                   "t,0,1\n" + rows,
		",0.0,1.0,2.0\n0,5,6,7\n1,7,8,9\n":     ",0,1,2\n0,5,6,7\n1,7,8,9\n",
	} {
		header, values, err := readBothWays(t, text, 0)
		wantHeader, want, _ := readBothWays(t, clean, 0)
		if err != nil || header == nil || !slices.Equal(header, wantHeader) || !slices.Equal(values, want) {
			t.Errorf("%q: got %q %v, %v", text, header, values, err)
		}
	}
}

func TestADoubtfulFirstRowGetsANote(t *testing.T) {
	for text, want := range map[string]string{
		"0.0,1.0,2.0\n0.5,1.5,2.5\n": "for the columns' names",
		"2201.0,2209.0\n0.5,1.5\n":   "took line 1 for data",
		"0.0,1.0\n0.1,0.9\n":         "took line 1 for data",
	} {
		table, err := NewTable(strings.NewReader(text), "t.csv", Options{})
		if err != nil || len(table.Notes) != 1 || !strings.Contains(table.Notes[0], want) {
			t.Errorf("%q: got %+v, %v", text, table, err)
		}
	}
	// A matrix may well start so.
	if table, err := NewTable(strings.NewReader("0.0,1.0,2.0\n0.5,1.5,2.5\n"), "t.csv", Options{Header: WordHeader}); err != nil || table.Header != nil {
		t.Errorf("got %+v, %v", table, err)
	}
}
