package evaluator

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncFileSystem is far quicker than a sync of each of an image's files.
func syncFileSystem(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Syncfs(int(file.Fd()))
}
