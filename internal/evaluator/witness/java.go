package witness

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/scoreline/scoreline/internal/evaluator"
	"github.com/scoreline/scoreline/internal/sandbox"
)

//go:embed java/*.java
var javaFiles embed.FS

// ErrNoJavac means that the job's environment cannot compile the Java kit.
var ErrNoJavac = errors.New("there is no javac to compile the witness with")

// The tests may run on an older JVM than javac's. Before Java 9 there is no --release.
const compileAgent = `PATH=$PATH:$JAVA_HOME/bin; command -v javac >/dev/null || exit 127
compile() { javac -J-XX:TieredStopAtLevel=1 -nowarn -d . "$@" java/*.java; }
compile --release 8 || compile`

// On the boot class path, the agent is seen from every class loader, and the program cannot shadow it.
const agentManifest = "Manifest-Version: 1.0\nPremain-Class: scoreline.witness.Agent\nBoot-Class-Path: witness.jar\n"

// Java is the kit for JUnit 3, 4 and 5 under any runner: an agent that comes in through JAVA_TOOL_OPTIONS,
// which each JVM mentions on its stderr. It is compiled once, in the job's environment, so enter that first.
//
// Each JVM that runs JUnit is one [Runner] of the framework "junit", with no Args. A [Test]'s ID is
// Class#method, with an invocation's number or name in brackets. Of the [Orders], only Patience holds.
func Java(ctx context.Context, work *evaluator.Work) (Kit, error) {
	sum := sha256.New()
	sources, _ := fs.Glob(javaFiles, "java/*") // the pattern is well formed
	for _, name := range sources {
		content, _ := javaFiles.ReadFile(name) // it is embedded
		sum.Write(content)
	}
	built, err := work.Shared(ctx, fmt.Sprintf("java witness %x", sum.Sum(nil)), func(dir string) error { return buildAgent(ctx, work, dir) })
	if err != nil {
		return Kit{}, err
	}
	return Kit{
		Install: func(dir string) error { return os.CopyFS(dir, os.DirFS(built)) },
		Env: func(getenv func(string) string) []string {
			return []string{strings.TrimSpace("JAVA_TOOL_OPTIONS=-javaagent:" + Dir + "/witness.jar=" + Dir + "/pipe " + getenv("JAVA_TOOL_OPTIONS"))}
		},
	}, nil
}

func buildAgent(ctx context.Context, work *evaluator.Work, dir string) error {
	scratch, err := work.Scratch()
	if err != nil {
		return err
	}
	if err := os.CopyFS(scratch, javaFiles); err != nil {
		return err
	}
	result, err := work.Run(ctx, sandbox.Spec{
		Mounts:    []sandbox.Mount{{Source: scratch, Target: "/agent", Writable: true}},
		Limits:    sandbox.Limits{CPU: 2 * time.Minute},
		Processes: []sandbox.Process{{Args: []string{"sh", "-c", compileAgent}, Dir: "/agent", MergeOutput: true}},
	})
	if err != nil {
		return err
	}
	if exit := result.Exits[0]; exit.Code == 127 {
		return ErrNoJavac
	} else if !exit.OK() {
		return fmt.Errorf("compile the witness: %s: %s", exit, exit.Stdout)
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	manifest, err := archive.Create("META-INF/MANIFEST.MF")
	if err != nil {
		return err
	}
	_, err = io.WriteString(manifest, agentManifest)
	return errors.Join(err, archive.AddFS(os.DirFS(scratch)), archive.Close(), os.WriteFile(filepath.Join(dir, "witness.jar"), jar.Bytes(), 0o600))
}
