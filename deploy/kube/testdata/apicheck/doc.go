// Package apicheck tests what `psimesh kube` writes against Kubernetes' own types.
// It is a module of its own, so that those stay out of psimesh's requirements.
package apicheck
