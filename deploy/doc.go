// Package deploy is where the roles run and how they reach one another: the
// embedded broker with each role's rights, the buses over NATS and in memory, and
// child processes. It is not a supported API.
package deploy
