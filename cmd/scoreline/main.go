// Command scoreline scores contests. `scoreline --help` lists what it can do.
package main

import (
	"github.com/scoreline/scoreline/internal/cli"
	"github.com/scoreline/scoreline/tracks"
)

func main() { cli.Main(tracks.All()) }
