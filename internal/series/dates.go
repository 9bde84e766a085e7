package series

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DateOrders are the orders in which a date may give its year, month and day.
var DateOrders = []string{"ymd", "dmy", "mdy"}

const day = 24 * 60 * 60

// Form says what a column's cells are, as times.
type Form int

// The forms, from the least like a time to the most.
const (
	NoTime  Form = iota
	Counted      // Day 3
	Number       // 0.25
	Clock        // 14:30
	Digits       // 20240131
	Date         // 2024-01-31 14:30
)

// timeFormat is one way to take a column's cells for times.
type timeFormat struct {
	form  Form
	order string // of a date, if it has one
	parse func(cell string) (seconds float64, ok bool)
}

// timeFormats lists them all. Of two that fit a column equally well, the earlier is taken.
func (f *File) timeFormats() []timeFormat {
	return []timeFormat{
		{Date, "", layouts(withTimes(
			"2006-1-2", "2006/1/2", "2006.1.2", "2006-Jan-2", "2006 Jan 2", "2006年1月2日", "20060102T150405", "20060102T150405Z0700",
			"2 Jan 2006", "2-Jan-2006", "2Jan2006", "2/Jan/2006", "2 January 2006", "2. January 2006", "Jan 2, 2006", "Jan 2 2006", "Jan-2-2006", "Jan. 2, 2006",
			"January 2, 2006", "January 2 2006", "Mon, 2 Jan 2006", "Mon Jan 2 2006", "Monday, January 2, 2006", "Monday, 2 January 2006", "2-Jan-06", "2 Jan 06",
		), "2006-1", "2006/1", "2006M1", "1/2006", "1-2006", "2006 Jan", "2006-Jan", "2006 January", "Jan 2006", "Jan-2006", "January 2006", "Jan-06",
			"20060102 15:04:05", "20060102 15:04", "2006-1-2 15", time.ANSIC, time.UnixDate)},
		{Date, "dmy", layouts(withTimes("2/1/2006", "2.1.2006", "2-1-2006", "2. 1. 2006", "2/1/06", "2.1.06", "2-1-06"))},
		{Date, "mdy", layouts(withTimes("1/2/2006", "1-2-2006", "1.2.2006", "1/2/06", "1-2-06"))},
		{Date, "ymd", layouts(withTimes("06-01-02", "06/01/02"))},
		{Date, "", period(`^(?P<year>\d{4})[-/ :]?Q(?P<n>[1-4])$`, 3, 0)},
		{Date, "", period(`^Q(?P<n>[1-4])[-/ ]?(?P<year>\d{4})$`, 3, 0)},
		{Date, "", period(`^(?P<year>\d{4})(?:[- ]?W|-)(?P<n>\d{1,3})$`, 0, 7)},
		{Digits, "", digits("200601", "2006.01", "20060102", "2006010215", "200601021504", "20060102150405")},
		{Digits, "", digits("2006002")},
		{Digits, "ymd", digits("060102")},
		{Digits, "dmy", digits("02012006")},
		{Digits, "mdy", digits("01022006")},
		{Digits, "", period(`^(?P<year>(?:19|20)\d\d)[.0]?(?P<n>[1-4])$`, 3, 0)},
		{Digits, "", period(`^(?P<year>(?:19|20)\d\d)(?P<n>0[1-9]|[1-4]\d|5[0-3])$`, 0, 7)},
		{Clock, "", clock},
		{Number, "", func(cell string) (float64, bool) {
			value, err := f.Parse(cell)
			return value, err == nil
		}},
		{Counted, "", counted},
	}
}

func withTimes(dates ...string) (layouts []string) {
	for _, date := range dates {
		layouts = append(layouts, date)
		for _, clock := range []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04PM", "15.04.05"} {
			layouts = append(layouts, date+" "+clock, date+"T"+clock, date+", "+clock)
		}
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " MST", " -0700 MST"} {
			layouts = append(layouts, date+" 15:04:05"+zone, date+"T15:04:05"+zone, date+" 15:04"+zone, date+"T15:04"+zone)
		}
	}
	return layouts
}

// layouts tries first the layout that fitted last.
func layouts(all []string, more ...string) func(string) (float64, bool) {
	all = append(all, more...)
	last := 0
	return func(cell string) (float64, bool) {
		cell = strings.ToUpper(cell)
		for i := range all {
			at := (last + i) % len(all)
			if t, err := time.ParseInLocation(all[at], cell, time.UTC); err == nil {
				last = at
				return seconds(t), true
			}
		}
		return 0, false
	}
}

func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// digits reads dates that are written as numbers, in years that data come from.
func digits(all ...string) func(string) (float64, bool) {
	return func(cell string) (float64, bool) {
		cell = strings.TrimSuffix(cell, ".0")
		for _, layout := range all {
			if len(layout) != len(cell) {
				continue
			}
			if t, err := time.Parse(layout, cell); err == nil && t.Year() >= 1600 && t.Year() <= 2200 {
				return seconds(t), true
			}
		}
		return 0, false
	}
}

// period reads a year and the n-th part of it, each part being so many months and days long.
func period(pattern string, months, days int) func(string) (float64, bool) {
	form := regexp.MustCompile("(?i)" + pattern)
	return func(cell string) (float64, bool) {
		parts := form.FindStringSubmatch(cell)
		if parts == nil {
			return 0, false
		}
		year, _ := strconv.Atoi(parts[form.SubexpIndex("year")])
		n, _ := strconv.Atoi(parts[form.SubexpIndex("n")])
		start := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
		if days > 0 {
			start = firstMonday(year)
		}
		return seconds(start.AddDate(0, months*(n-1), days*(n-1))), true
	}
}

// firstMonday starts week 1 of ISO 8601, which is the week of 4 January.
func firstMonday(year int) time.Time {
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	return fourth.AddDate(0, 0, -(int(fourth.Weekday())+6)%7)
}

var clockPattern = regexp.MustCompile(`(?i)^(?:(\d+) days? )?(\d+)[:.](\d\d(?:\.\d+)?)(?:[:.](\d\d(?:\.\d+)?))? ?([AP]M)?$`)

// clock reads a time of day, or one that has elapsed and may pass 24 hours.
func clock(cell string) (float64, bool) {
	if !strings.Contains(cell, ":") && strings.Count(cell, ".") != 2 {
		return 0, false
	}
	parts := clockPattern.FindStringSubmatch(cell)
	if parts == nil {
		return 0, false
	}
	var n [4]float64
	for i := range n {
		n[i], _ = strconv.ParseFloat(parts[i+1], 64) // 0 where the part is left out
	}
	if parts[5] != "" && n[1] == 12 {
		n[1] = 0
	}
	if strings.EqualFold(parts[5], "PM") {
		n[1] += 12
	}
	if strings.Count(cell, ":") == 0 { // the pattern took 18.30.00 for 18 and 30.00
		n[2], n[3] = float64(int(n[2])), 100*(n[2]-float64(int(n[2])))
	}
	return day*n[0] + 3600*n[1] + 60*n[2] + n[3], true
}

var countedPattern = regexp.MustCompile(`^(?:\pL+[ _.]?(\d+)|(\d+(?:\.\d+)?) ?\pL+)$`)

// counted reads the number in t12, Day 3 or 40 ms.
func counted(cell string) (float64, bool) {
	parts := countedPattern.FindStringSubmatch(cell)
	if parts == nil {
		return 0, false
	}
	value, err := strconv.ParseFloat(parts[1]+parts[2], 64)
	return value, err == nil
}
