package ossfuzz

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const mavenSettings = ".m2/settings.xml"

var localRepository = regexp.MustCompile(`(?s)<localRepository>.*?</localRepository>`)

// lendMavenSettings gives a home that has none the user's own settings, for their mirrors and
// proxies. They can hold passwords, so they must be taken back before any patch sees that home.
func lendMavenSettings(home string) (takeBack func() error, err error) {
	takeBack = func() error { return nil }
	ours, _ := os.UserHomeDir() // without one there is no file to read
	settings, _ := os.ReadFile(filepath.Join(ours, mavenSettings))
	if settings == nil || readIn(home, mavenSettings) != nil {
		return takeBack, nil
	}
	inHome := func(do func(*os.Root) error) error {
		root, err := os.OpenRoot(home)
		if err != nil {
			return err
		}
		defer root.Close()
		return do(root)
	}
	takeBack = func() error { return inHome(func(root *os.Root) error { return root.RemoveAll(mavenSettings) }) }
	return takeBack, inHome(func(root *os.Root) error {
		return errors.Join(root.MkdirAll(path.Dir(mavenSettings), 0o755), root.WriteFile(mavenSettings, localRepository.ReplaceAll(settings, nil), 0o600))
	})
}

// settleRepositories makes what Maven downloaded into dir usable with no network, whichever
// mirror it came from. It returns those of dir's own folders that hold such downloads.
func settleRepositories(dir string) (folders []string, err error) {
	err = filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		if d.Name() == "_remote.repositories" { // it ties an artifact to the mirror's id
			if top, _, below := strings.Cut(strings.TrimPrefix(name, dir+"/"), "/"); below && !slices.Contains(folders, top) {
				folders = append(folders, top)
			}
			return os.Remove(name)
		}
		if listing, _ := filepath.Match("maven-metadata-*.xml", d.Name()); listing && d.Name() != "maven-metadata-local.xml" {
			if err := os.Link(name, filepath.Join(filepath.Dir(name), "maven-metadata-central.xml")); !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		return nil
	})
	return folders, err
}
