//go:build !linux

package embedded

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// diesWithUs asks for nothing: only Linux has a parent-death signal.
func diesWithUs() *syscall.SysProcAttr { return nil }
