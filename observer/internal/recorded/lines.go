package recorded

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/psimesh/psimesh/internal/linalg"
)

// lineFinder finds seasons and calendar effects, which are sums of sharp lines in a series' spectrum.
type lineFinder struct {
	fft      *fourier.FFT
	padded   []float64
	spectrum []complex128
	power    []float64
	// A line is so many times the power of the band of bins around it.
	band  int
	ratio float64
}

func newLineFinder(rows, series int) *lineFinder {
	const independentBins, chance = 32, 0.001
	size := 1 << bits.Len(uint(rows+rows/4))
	return &lineFinder{
		fft:    fourier.NewFFT(size),
		padded: make([]float64, size),
		band:   min(size/2, independentBins*size/rows),
		ratio:  independentBins * (math.Pow(float64(rows*series)/chance, 1.0/independentBins) - 1),
	}
}

// find returns the frequency, in radians a row, of the strongest line in x, if there is one.
func (f *lineFinder) find(x []float64) (frequency float64, ok bool) {
	white := prewhiten(x)
	copy(f.padded, white)
	f.spectrum = f.fft.Coefficients(f.spectrum, f.padded)
	f.power = f.power[:0]
	for _, c := range f.spectrum {
		f.power = append(f.power, real(c)*real(c)+imag(c)*imag(c))
	}
	bin := 2 * math.Pi / float64(len(f.padded))
	strongest := 0.0
	for start := 0; start < len(f.power); start += f.band {
		from := min(start, len(f.power)-f.band)
		band := f.power[from:][:f.band]
		if peak := slices.Max(band); peak > strongest && peak > f.ratio*background(band) {
			strongest = peak
			frequency = bin * float64(from+slices.Index(band, peak))
			ok = true
		}
	}
	if !ok {
		return 0, false
	}
	return peakFrequency(white, frequency-bin, frequency+bin), true
}

// background returns the mean power in a band, with its peaks cut off.
func background(band []float64) float64 {
	const passes, ceiling = 4, 4
	mean := math.Inf(1)
	for range passes {
		sum := 0.0
		for _, power := range band {
			sum += min(power, ceiling*mean)
		}
		mean = sum / float64(len(band))
	}
	return mean
}

// peakFrequency finds by ternary search the frequency at which x has the most power.
func peakFrequency(x []float64, low, high float64) float64 {
	const steps = 24
	power := func(frequency float64) float64 {
		var sum complex128
		turn := cmplx.Rect(1, frequency)
		for _, value := range x {
			sum = sum*turn + complex(value, 0)
		}
		return cmplx.Abs(sum)
	}
	for range steps {
		if third := (high - low) / 3; power(low+third) < power(high-third) {
			low += third
		} else {
			high -= third
		}
	}
	return (low + high) / 2
}

// prewhiten returns the residuals of x's regression on its last value.
func prewhiten(x []float64) []float64 {
	now, before := x[1:], x[:len(x)-1]
	residuals := append([]float64{0}, now...)
	if power := linalg.Dot(before, before); power > 0 {
		linalg.AddScaled(residuals[1:], -linalg.Dot(now, before)/power, before)
	}
	return residuals
}
