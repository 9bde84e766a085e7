// Package testkit holds what the tests of several packages share. It also finds what some tests need beyond Go:
// where that is missing they skip and say why, except in CI, where they fail.
package testkit
