package estimate

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// pValue returns the chance that a standard normal number is beyond ±z.
func pValue(z float64) float64 { return math.Erfc(z / math.Sqrt2) }

// critical is the inverse of pValue.
func critical(chance float64) float64 { return math.Abs(distuv.UnitNormal.Quantile(chance / 2)) }

// Below this, chances are too near underflow to be turned into deviates.
const leastChance = 1e-290

// deviate returns the z whose p-value is the chance of so large a Wald statistic
// of so many terms, when the error's variance was estimated with so much freedom.
func deviate(statistic float64, terms, freedom int) float64 {
	n := float64(freedom)
	if terms == 1 {
		// Wallace's approximation of Student's t.
		return math.Sqrt(n*math.Log1p(statistic/n)) * (8*n + 1) / (8*n + 3)
	}
	chance := mathext.RegIncBeta(n/2, float64(terms)/2, n/(n+statistic))
	if chance < leastChance {
		return max(critical(leastChance), math.Sqrt(n*math.Log1p(statistic/n))-math.Sqrt(float64(terms)))
	}
	return critical(chance)
}

// bonferroni returns the deviate whose chance is so many times that of z: Bonferroni's
// correction for picking z out of several.
func bonferroni(z, several float64) float64 {
	if chance := pValue(z); chance >= leastChance {
		return critical(min(1, several*chance))
	}
	return z - math.Log(several)/z
}

// combineDeviates joins the deviates of two independent tests: the sum of their squares
// is χ² with two degrees of freedom.
func combineDeviates(a, b float64) float64 {
	sum := a*a + b*b
	if chance := math.Exp(-sum / 2); chance >= leastChance {
		return critical(chance)
	}
	return math.Sqrt(sum - math.Log(math.Pi*sum/2))
}

// joinLarger joins two orders that hold one and the same estimate.
func joinLarger(a, b Pair) float64 { return max(a.Z, b.Z) }

// joinIndependent joins two orders that were estimated independently.
func joinIndependent(a, b Pair) float64 { return combineDeviates(a.Z, b.Z) }

// joinSymmetric is like joinIndependent, but stakes nine tenths of the level on their weights being
// equal, as most rules make them. Then their weighted mean is the sharpest test.
func joinSymmetric(a, b Pair) float64 {
	if a.Block != nil || a.Samples == 0 || b.Samples == 0 {
		return joinIndependent(a, b)
	}
	mean := (math.Copysign(a.Z, a.Weight)/a.StdError + math.Copysign(b.Z, b.Weight)/b.StdError) / math.Hypot(1/a.StdError, 1/b.StdError)
	return max(bonferroni(math.Abs(mean), 1/0.9), bonferroni(joinIndependent(a, b), 1/0.1))
}
