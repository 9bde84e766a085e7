package theory

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/psimesh/psimesh/internal/linalg"
)

const (
	// differenceStep balances rounding against truncation in central differences.
	differenceStep = 1e-5
	// resolution is the least share of the largest curvature that one set of differences can measure.
	resolution = 1e-7
	// flat is the curvature, relative to that of single coordinates, that counts as none.
	flat = 3e-14
)

// whitener keeps axes T with TᵀHT = I, so that H⁻¹ = TTᵀ. It takes differences
// along the axes that it has, so each is as accurate as any other, however the
// features are scaled.
type whitener struct {
	*reduced
	units []float64 // the step along each coordinate that has unit curvature
	axes  *mat.Dense
	size  float64 // the scale of the problem, in the Hessian's norm
}

func (w *whitener) refresh(z, g []float64) error {
	if w.axes == nil {
		if err := w.calibrate(z, g); err != nil {
			return err
		}
	}
	// Each pass resolves seven more orders of magnitude. Differences that are only rounding never settle.
	const maxPasses = 20
	for range maxPasses {
		axes := linalg.Columns(w.axes)
		images := make([][]float64, len(axes))
		for j, axis := range axes {
			images[j] = w.curvature(z, differenceStep*w.size, axis)
		}
		values, rotation := linalg.Eigen(linalg.Product(w.axes.T(), linalg.FromColumns(images)))
		floor := resolution * values[len(values)-1]
		if !(floor > 0) {
			return ErrNoOptimum
		}
		axes = linalg.Columns(linalg.Product(w.axes, rotation))
		for j, axis := range axes {
			length := 0.0
			for i := range axis {
				axis[i] /= math.Sqrt(max(values[j], floor))
				length += axis[i] * axis[i] / (w.units[i] * w.units[i])
			}
			if length*flat > 1 {
				return ErrNoOptimum
			}
		}
		w.axes = linalg.FromColumns(axes)
		if values[0] > floor {
			return nil
		}
	}
	return ErrNoOptimum
}

// calibrate finds the scale of each coordinate, and starts the axes from it.
func (w *whitener) calibrate(z, g []float64) error {
	w.units = make([]float64, len(z))
	w.axes = linalg.Identity(len(z))
	w.size = 1
	for j, axis := range linalg.Columns(w.axes) {
		// Seek a step that changes the gradient by far more than rounding, and far less than itself.
		t, curvature := differenceStep, 0.0
		for range 12 {
			next := t * 1e4
			curvature = w.curvature(z, t, axis)[j]
			if curvature > 0 {
				next = differenceStep * max(1/math.Sqrt(curvature), math.Abs(g[j])/curvature)
				if next > t/1e3 && next < t*1e3 {
					break
				}
			}
			t = next
		}
		if !(curvature > 0) {
			return ErrNoOptimum
		}
		w.units[j] = 1 / math.Sqrt(curvature)
		w.axes.Set(j, j, w.units[j])
		w.size = max(w.size, math.Abs(g[j])*w.units[j])
	}
	return nil
}

func (w *whitener) solve(_, g []float64) ([]float64, error) {
	whitened := linalg.Product(w.axes.T(), mat.NewDense(len(g), 1, g))
	return linalg.Product(w.axes, whitened).RawMatrix().Data, nil
}
