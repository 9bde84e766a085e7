module github.com/psimesh/psimesh

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/zeebo/xxh3 v1.1.0
	gonum.org/v1/gonum v0.17.0
)

require (
	github.com/klauspost/cpuid/v2 v2.2.10 // indirect
	golang.org/x/sys v0.50.0 // indirect
)
