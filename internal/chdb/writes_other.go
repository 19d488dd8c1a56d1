//go:build !linux || !amd64

package chdb

// guardWrites checks nothing on this platform; docs/operations.md gives the risk.
func guardWrites(string, uintptr) error { return nil }
