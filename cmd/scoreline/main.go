// Command scoreline scores contests. `scoreline --help` lists what it can do.
package main

import "github.com/scoreline/scoreline/internal/cli"

func main() { cli.Main() }
