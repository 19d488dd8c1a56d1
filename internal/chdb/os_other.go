//go:build !linux

package chdb

import "os"

func executable() (string, error) { return os.Executable() }
