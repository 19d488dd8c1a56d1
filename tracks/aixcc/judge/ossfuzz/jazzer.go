package ossfuzz

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/sandbox"
)

const (
	jazzerVersion = "0.30.0"
	jazzerDir     = "/jazzer"
)

// jazzerJars gives each artifact the name that OSS-Fuzz's images do.
var jazzerJars = []struct{ artifact, name, sha256 string }{
	{"jazzer", "jazzer_agent_deploy.jar", "8bdeac017bcd3d9473c9772fac62111c4df830188571def1d001a1b743a62b2f"},
	{"jazzer-api", "jazzer_api_deploy.jar", "d36a725cfedcb7f3590206866cc2836f84d12afccf7c98912f5c720e4d2208d7"},
	{"jazzer-junit", "jazzer_junit.jar", "1b1ae8658216031c50e989e6008193c04c2ad63c4c9b9876d4c66e23ecb75312"},
}

// jazzer shows Jazzer at jazzerDir, for an environment that has none.
func (s session) jazzer(ctx context.Context) (sandbox.Mount, error) {
	dir, err := s.Shared(ctx, []string{"jazzer", jazzerVersion, kitFile("jazzer_driver")}, func(dir string) error {
		scratch, err := s.Scratch()
		if err != nil {
			return err
		}
		if err := fetchJazzer(ctx, scratch); err != nil {
			return err
		}
		for _, jar := range jazzerJars {
			content, err := os.ReadFile(filepath.Join(scratch, "jars", jar.artifact+"-"+jazzerVersion+".jar"))
			if err != nil {
				return err
			}
			if got := fmt.Sprintf("%x", sha256.Sum256(content)); got != jar.sha256 {
				return lasting("Maven's copy of %s %s has the SHA-256 %s, not %s; delete it from Maven's local repository", jar.artifact, jazzerVersion, got, jar.sha256)
			}
			if err := os.WriteFile(filepath.Join(dir, jar.name), content, 0o644); err != nil {
				return err
			}
		}
		return errors.Join(os.WriteFile(filepath.Join(dir, "jazzer_driver"), []byte(kitFile("jazzer_driver")), 0o755), tree.Remove(scratch))
	})
	return sandbox.Mount{Source: dir, Target: jazzerDir}, err
}

// fetchJazzer puts the jars in dir/jars. Maven fetches them, so that the user's mirrors and proxies hold.
func fetchJazzer(ctx context.Context, dir string) error {
	var dependencies string
	for _, jar := range jazzerJars {
		dependencies += fmt.Sprintf("<dependency><groupId>com.code-intelligence</groupId><artifactId>%s</artifactId><version>%s</version>"+
			"<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>", jar.artifact, jazzerVersion)
	}
	pom := "<project><modelVersion>4.0.0</modelVersion><groupId>scoreline</groupId><artifactId>jazzer</artifactId><version>1</version>" +
		"<dependencies>" + dependencies + "</dependencies></project>"
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom), 0o600); err != nil {
		return err
	}
	mvn := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=jars")
	mvn.Dir = dir
	switch output, err := mvn.CombinedOutput(); {
	case errors.Is(err, exec.ErrNotFound):
		return lasting("the task needs Jazzer, which Maven fetches; install it with `sudo apt-get install maven`, or use an image that has jazzer_driver")
	case err != nil:
		return fmt.Errorf("fetch Jazzer %s with Maven: %w. Its log ends:\n%s", jazzerVersion, err, endOf(output))
	}
	return nil
}
