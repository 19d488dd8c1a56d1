//go:build !linux

package embedded

import "os"

func executable() (string, error) { return os.Executable() }
