// Package stored is the schema of what an observer saves and sends. A field's
// number never changes its meaning.
package stored

//go:generate protoc --go_out=. --go_opt=paths=source_relative tomography_result.proto tomography_state.proto
