package section

import (
	"encoding/json"
	"errors"
	"io"
	"time"
)

// File is a path, relative to the scenario. Every File of a scenario is copied
// into the run folder.
type File string

// Files opens the files that a scenario names.
type Files interface {
	Open(File) (io.ReadCloser, error)
}

// Locator is a section with words that may name files, as a command has.
type Locator interface {
	// Locate is called before Validate. Find returns the file that a word names beside the scenario, if there is one.
	Locate(find func(word string) (File, bool)) error
}

// Name is an agent's or a column's name. A scenario may write it without
// quotes even if it looks like a number.
type Name string

// Range is written as one number, or as [low, high] to draw from uniformly.
type Range struct{ Low, High float64 }

// At returns the point a share u of the way from Low to High.
func (r Range) At(u float64) float64 { return r.Low + float64(u*(r.High-r.Low)) }

// MarshalJSON writes the form that UnmarshalJSON reads.
func (r Range) MarshalJSON() ([]byte, error) { return Span[float64](r).MarshalJSON() }

// UnmarshalJSON reads a number or a pair.
func (r *Range) UnmarshalJSON(data []byte) error { return (*Span[float64])(r).UnmarshalJSON(data) }

// Duration is written with its unit, such as 5ms.
type Duration time.Duration

// MarshalJSON writes the form that UnmarshalJSON reads.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(d).String()) }

// UnmarshalJSON reads a duration that is not negative.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		if parsed, err := time.ParseDuration(text); err == nil && parsed >= 0 {
			*d = Duration(parsed)
			return nil
		}
	}
	return errors.New("want a duration with its unit, such as 5ms or 2s")
}
