// Package strategy holds the ways in which agents learn together.
package strategy

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Kinds lists the strategies.
var Kinds = section.Table[learn.Strategy]{
	{Name: "atc", Doc: "adapt-then-combine diffusion", New: func() learn.Strategy { return &ATC{learn.DefaultOptions()} }},
}
