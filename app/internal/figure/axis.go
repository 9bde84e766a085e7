package figure

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Axis describes one side of a Chart.
type Axis struct {
	Label string
	Log   bool
	// Include lists values that the axis must reach, beside the data.
	Include []float64
	// Min and Max, if set, are its ends, whatever the data.
	Min, Max *float64
	// Categories name the values 0, 1, 2 and so on.
	Categories []string

	rounds bool // it counts them
}

func roundsAxis() Axis { return Axis{Label: "round", Include: []float64{0}, rounds: true} }

// shows reports whether a value has a place on the axis.
func (a Axis) shows(v float64) bool { return drawable(v) && (!a.Log || v > 1e-300) }

func (a Axis) within(v float64) bool {
	return (a.Min == nil || v >= *a.Min) && (a.Max == nil || v <= *a.Max)
}

// apply fits the axis to the values, with a share of their range to spare at each end.
func (a Axis) apply(to *plot.Axis, spare float64, values ...[]float64) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, list := range append(values, a.Include) {
		for _, v := range list {
			if a.shows(v) && a.within(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	if low > high {
		low, high = 1, 1
	}
	if a.Min != nil {
		low, high = *a.Min, max(high, *a.Min)
	}
	if a.Max != nil {
		low, high = min(low, *a.Max), *a.Max
	}
	to.Tick.Marker = plot.TickerFunc(linearTicks)
	switch room := (high - low) * spare; {
	case a.Categories != nil:
		to.Min, to.Max = -0.5, float64(len(a.Categories))-0.5
		to.Tick.Marker = categoryTicks(a.Categories)
	case a.Log:
		factor := max(math.Exp((math.Log(high)-math.Log(low))*min(spare, 0.01)), 1.2)
		to.Min, to.Max = low/factor, high*factor
		to.Scale = plot.LogScale{}
		to.Tick.Marker = plot.TickerFunc(logTicks)
	case high-low <= 1e-9*math.Abs(high) || high-low < 1e-290:
		room = max(math.Abs(high)/10, 1)
		fallthrough
	default:
		to.Min, to.Max = low-room, high+room
	}
	if a.Min != nil {
		to.Min = *a.Min
	}
	if a.Max != nil {
		to.Max = *a.Max
	}
	to.Label.Text = label(a.Label, 70)
	to.Label.Padding = 3
	to.Padding = 0
	to.Label.TextStyle.Font = textStyle(textSize, text.XCenter).Font
	to.Tick.Label.Font = textStyle(smallText, text.XCenter).Font
	to.LineStyle = pen(grey, 0.6)
	to.Tick.LineStyle = pen(grey, 0.6)
	to.Tick.Length = 3
}

// fitLabel makes a label smaller where the axis is too short for it.
func fitLabel(a *plot.Axis, length vg.Length) {
	const smallest = 6
	style := &a.Label.TextStyle
	if width := style.Font.Size * textStyle(textSize, text.XCenter).Width(a.Label.Text) / textSize; width > length {
		style.Font.Size = max(style.Font.Size*length/width, smallest)
	}
}

// linearTicks steps by 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) (ticks []plot.Tick) {
	const most = 7
	power := math.Pow(10, math.Floor(math.Log10((high-low)/most)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if (high-low)/(factor*power) <= most {
			step = factor * power
		}
	}
	for i := math.Ceil(low / step); i*step <= high && len(ticks) <= most; i++ {
		ticks = append(ticks, tick(i*step, high))
	}
	return ticks
}

// logTicks marks powers of ten, and 2 and 5 times them if they are few.
func logTicks(low, high float64) (ticks []plot.Tick) {
	first, last := math.Floor(math.Log10(low)), math.Ceil(math.Log10(high))
	factors := []float64{1}
	if high/low < 5 {
		return linearTicks(low, high)
	} else if high/low < 200 {
		factors = []float64{1, 2, 5}
	}
	for exponent := first; exponent <= last; exponent += math.Ceil((last - first) / 8) {
		for _, factor := range factors {
			if v := factor * math.Pow(10, exponent); low <= v && v <= high {
				ticks = append(ticks, tick(v, high))
			}
		}
	}
	return ticks
}

func categoryTicks(names []string) (ticks plot.ConstantTicks) {
	const most, runesInAll = 12, 84
	stride := len(names)/(most+1) + 1
	for i := 0; i < len(names); i += stride {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: label(names[i], runesInAll/min(len(names), most))})
	}
	return ticks
}

// tick labels a value of an axis that reaches up to high.
func tick(v, high float64) plot.Tick {
	digits := strconv.FormatFloat(v+0, 'g', 10, 64) // adding 0 turns −0 into 0
	if math.Abs(v) >= 1e6 || v >= 1000 && high >= 1e6 {
		rounded, _ := strconv.ParseFloat(digits, 64)
		digits = strconv.FormatFloat(rounded, 'e', -1, 64)
	}
	return plot.Tick{Value: v, Label: strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−").Replace(digits)}
}
