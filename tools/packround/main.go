// Command packround makes an audit log and its objects of a round such as examples/aixcc.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/scoreline/scoreline/tracks/aixcc/read/roundpack"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "Usage: go run ./tools/packround ROUND_DIR OUT_DIR")
		os.Exit(2)
	}
	if err := roundpack.Pack(context.Background(), os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "packround:", err)
		os.Exit(1)
	}
}
