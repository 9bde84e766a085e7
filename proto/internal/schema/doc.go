// Package schema is generated from psimesh.proto, with protoc and protoc-gen-go.
package schema

//go:generate protoc --go_out=. --go_opt=paths=source_relative psimesh.proto
