package series

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/psimesh/psimesh/internal/format"
)

// Unit is a part of a date that has a column of its own.
type Unit int

// The units. Those from Hour on can also go with a column of dates.
const (
	NoUnit Unit = iota
	Year
	Quarter
	Month
	Week
	Day
	Hour
	Minute
	Second
	hourAndMinute // 1430
	units
)

var unitHeadings = map[string]Unit{
	"year": Year, "yr": Year, "yyyy": Year, "yy": Year, "quarter": Quarter, "qtr": Quarter, "month": Month, "mon": Month, "mo": Month, "mnth": Month,
	"week": Week, "day": Day, "dy": Day, "dd": Day, "doy": Day, "dayofyear": Day, "day_of_year": Day,
	"hour": Hour, "hr": Hour, "hh": Hour, "minute": Minute, "second": Second,
}

// UnitOf returns the unit that a heading names.
func UnitOf(heading string) Unit { return unitHeadings[strings.ToLower(heading)] }

// calendar puts a time together from several columns.
type calendar struct {
	file *File
	// stamp is the column with the date, or with all of the time. It is −1 if there is none, or the date is in parts.
	stamp   int
	columns []int
	units   []Unit
}

func (f *File) newCalendar(columns []int) calendar {
	c, names := calendar{file: f, stamp: -1}, f.Names()
	inParts := len(columns) > 1 && UnitOf(names[columns[0]]) != NoUnit
	for i, column := range columns {
		if i == 0 && !inParts {
			c.stamp = column
			continue
		}
		c.columns = append(c.columns, column)
		c.units = append(c.units, cmp.Or(UnitOf(names[column]), f.clockUnit(column)))
	}
	return c
}

// clockUnit tells what the numbers beside a date count.
func (f *File) clockUnit(column int) Unit {
	unit := Hour
	for _, cell := range f.sample(column) {
		value, err := f.Parse(cell)
		switch {
		case err != nil, value > 2400, math.Mod(value, 100) >= 60:
			return Second
		case value > 24:
			unit = hourAndMinute
		}
	}
	return unit
}

// seconds returns what the row's parts add to its stamp. Without any column it is NaN.
func (c *calendar) seconds() (float64, error) {
	if c.columns == nil {
		if c.stamp < 0 {
			return math.NaN(), nil
		}
		return 0, nil
	}
	n := [units]float64{Year: 1970, Quarter: 1, Month: 1, Day: 1}
	for i, column := range c.columns {
		value, unit, ok := c.part(c.file.Text(column), c.units[i])
		if !ok {
			return 0, c.file.Errorf(column, "%s is no part of a date or time; name the columns of the time with --time, or give --time none", format.Quote(c.file.Text(column)))
		}
		if math.IsNaN(value) {
			return value, nil
		}
		n[unit] = value
	}
	if !slices.Contains(c.units, Month) {
		n[Month] = 3*n[Quarter] - 2
	}
	date := time.Date(int(n[Year]), time.Month(n[Month]), int(n[Day]), 0, 0, 0, 0, time.UTC)
	if slices.Contains(c.units, Week) && !slices.Contains(c.units, Day) {
		date = firstMonday(int(n[Year])).AddDate(0, 0, 7*int(n[Week]-1))
	}
	hours := n[Hour] + math.Floor(n[hourAndMinute]/100)
	minutes := n[Minute] + math.Mod(n[hourAndMinute], 100)
	return seconds(date) + 3600*hours + 60*minutes + n[Second], nil
}

func (c *calendar) part(cell string, unit Unit) (float64, Unit, bool) {
	if value, err := c.file.Parse(cell); err == nil {
		return value, unit, true
	}
	if value, ok := clock(cell); ok {
		return value, Second, true
	}
	if month, err := time.Parse("Jan", cell[:min(len(cell), 3)]); err == nil && unit == Month {
		return float64(month.Month()), unit, true
	}
	value, ok := counted(cell)
	return value, unit, ok
}
