// Package strategy holds the ways in which agents learn together.
package strategy

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Kinds lists the strategies.
var Kinds = section.Table[learn.Strategy]{
	{Name: "atc", Doc: "adapt-then-combine diffusion", New: func() learn.Strategy { return &ATC{Options: defaults} }},
	{Name: "cta", Doc: "combine-then-adapt diffusion", New: func() learn.Strategy { return &CTA{defaults} }},
	{Name: "dgd", Doc: "decentralised gradient descent", New: func() learn.Strategy { return &DGD{Options: defaults} }},
	{Name: "exact-diffusion", Doc: "diffusion without its bias", New: func() learn.Strategy { return &ExactDiffusion{Options: defaults} }},
	{Name: "gradient-tracking", Doc: "steps along the network's mean gradient; sends two vectors", New: func() learn.Strategy { return &GradientTracking{Options: defaults} }},
	{Name: "push-sum", Doc: "gradient push, for directed graphs", New: func() learn.Strategy { return &PushSum{Options: defaults} }},
	{Name: "trimmed-mean", Doc: "adapts, then averages without the extremes; resists Byzantine agents", New: func() learn.Strategy { return &TrimmedMean{robust{defaults}, 0.3} }},
	{Name: "median", Doc: "adapts, then takes the median; resists Byzantine agents", New: func() learn.Strategy { return &Median{robust{defaults}} }},
	{Name: "extra", Doc: "decentralised gradient descent without its bias", New: func() learn.Strategy { return &Extra{defaults} }},
	{Name: "admm", Doc: "relaxed ADMM, which stays exact when frames are lost", New: func() learn.Strategy { return &ADMM{Options: defaults, Rho: 1, Alpha: 0.5} }},
	{Name: "clipped-gossip", Doc: "adapts, then limits how far each neighbour can pull; resists Byzantine agents", New: func() learn.Strategy { return &ClippedGossip{Options: defaults} }},
	{Name: "krum", Doc: "adapts, then takes the vector that is nearest to the others; resists Byzantine agents", New: func() learn.Strategy { return &Krum{robust: robust{defaults}, Liars: 1, Keep: 1} }},
	{Name: "fedavg", Doc: "federated averaging of sampled clients, with the first agent as the server", New: func() learn.Strategy { return &FedAvg{Options: defaults, Clients: 1} }},
	{Name: "gossip", Doc: "asynchronous: at random times, adapts and averages with one neighbour", New: func() learn.Strategy { return &Gossip{defaults} }},
	{Name: "ad-psgd", Doc: "asynchronous: computes gradients at its own speed, and averages with one neighbour meanwhile", New: func() learn.Strategy { return &ADPSGD{defaults} }},
	{Name: "gossip-learning", Doc: "asynchronous: trains, and pushes its model to one neighbour, who merges by age", New: func() learn.Strategy { return &GossipLearning{defaults} }},
}

var defaults = learn.DefaultOptions()
