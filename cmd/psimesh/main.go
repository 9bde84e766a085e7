// Command psimesh emulates networks of learning agents.
package main

import "github.com/psimesh/psimesh"

func main() { psimesh.Main(psimesh.Extensions{}) }
