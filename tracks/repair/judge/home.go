package judge

import (
	"os"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/blob/tree"
)

// furnishHome starts $HOME from the image's /root, where images keep tools and caches, unless that is private.
func (s site) furnishHome() error {
	image := s.work.Image().Dir
	theirs := filepath.Join(image, home)
	if info, err := os.Lstat(theirs); image != "" && err == nil && info.IsDir() && info.Mode()&0o005 == 0o005 {
		return tree.Copy(theirs, filepath.Join(s.dir, home))
	}
	return nil
}

// takeHome replaces $HOME by that of another site, with what its build has downloaded.
func (s site) takeHome(from site) error {
	if err := tree.Remove(filepath.Join(s.dir, home)); err != nil {
		return err
	}
	return tree.Copy(filepath.Join(from.dir, home), filepath.Join(s.dir, home))
}
