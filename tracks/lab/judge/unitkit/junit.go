package unitkit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scoreline/scoreline/internal/blob/tree"
	"github.com/scoreline/scoreline/internal/evaluator/witness"
	"github.com/scoreline/scoreline/internal/sandbox"
)

// classesDir is the folder of the compiled classes, in a stage's box and in its working folder.
const classesDir = ".classes"

// systemJars are where Debian and Fedora put JUnit. Java passes over those that are not there.
var systemJars = []string{
	"junit4.jar", "junit.jar", "hamcrest.jar", "junit-jupiter-api.jar", "junit-jupiter-engine.jar", "junit-jupiter-params.jar",
	"junit-platform-commons.jar", "junit-platform-engine.jar", "junit-platform-launcher.jar", "opentest4j.jar", "apiguardian-api.jar",
	"univocity-parsers.jar", "junit5/*", "hamcrest/*", "opentest4j/*", "apiguardian/*",
}

// compileKit leaves out the part for a JUnit that is not there.
const compileKit = `compile() { "$0" -J-XX:TieredStopAtLevel=1 -nowarn -proc:none -d . -cp ".:$jars" "$@"; }
jars=$1; compile *.java 2>/dev/null || { compile Voice.java Lister.java Builder.java Runner.java && { compile Four.java; compile Five.java; true; }; }`

var (
	javaKit     = sync.OnceValues(func() (Files, string) { return embedded("java", runners) })
	javaComment = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
	javaPackage = regexp.MustCompile(`^\s*package\s+([\pL\pN_$.]+)\s*;`)
	quickJVM    = []string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8"}
)

type junit struct{ *Lab }

// jars has the lab's own before the system's. The lab's are in the kit.
func (j junit) jars() string {
	var jars []string
	for _, name := range j.Libraries.names() {
		if path.Ext(name) == ".jar" {
			jars = append(jars, path.Join(kitDir, "jars", name))
		}
	}
	for _, name := range systemJars {
		jars = append(jars, "/usr/share/java/"+name)
	}
	return strings.Join(jars, ":")
}

func (j junit) kit(ctx context.Context) (sandbox.Mount, error) {
	files, sum := javaKit()
	dir, err := j.Work.Shared(ctx, []any{"junit kit", sum, j.Language, j.Recipe.Libraries, j.Suite.Toolchain}, func(dir string) error {
		if err := errors.Join(files.write(dir), only(j.Libraries, ".jar").write(filepath.Join(dir, "jars"))); err != nil {
			return err
		}
		result, err := j.Work.Run(ctx, sandbox.Spec{
			Mounts: []sandbox.Mount{{Source: dir, Target: kitDir, Writable: true}}, Limits: sandbox.Limits{CPU: 2 * time.Minute},
			Processes: []sandbox.Process{{Args: []string{"sh", "-c", compileKit, slices.Concat(j.Language.Compile, []string{"javac"})[0], j.jars()}, Dir: kitDir}},
		})
		if err == nil && !result.Exits[0].OK() {
			return broken("javac", result.Exits[0])
		}
		return errors.Join(err, openToAll(dir))
	})
	return sandbox.Mount{Source: dir, Target: kitDir}, err
}

func only(files Files, extension string) Files {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name string, _ File) bool { return path.Ext(name) != extension })
	return files
}

// byPackage gives the path at which javac looks for a source.
func byPackage(name string, file File) string {
	if in := javaPackage.FindSubmatch(javaComment.ReplaceAll(file.Content, nil)); in != nil {
		return path.Join(".", strings.ReplaceAll(string(in[1]), ".", "/"), path.Base(name))
	}
	return path.Base(name)
}

// tool runs one of the kit's programs that start none of the lab's code, in a writable box.
func (j junit) tool(ctx context.Context, box, class string, limit time.Duration, args ...string) (transcript, error) {
	kit, err := j.kit(ctx)
	if err != nil {
		return transcript{}, err
	}
	command := slices.Concat(j.Language.Run[:1], quickJVM, []string{"-cp", kitDir + ":" + j.jars(), "scoreline.unit." + class}, args)
	result, err := j.Work.Run(ctx, sandbox.Spec{
		Mounts: []sandbox.Mount{kit, {Source: box, Target: boxDir, Writable: true}}, Limits: sandbox.Limits{CPU: limit},
		Processes: []sandbox.Process{{Args: command, Dir: boxDir}}, Reset: func() error { return nil },
	})
	if err != nil {
		return transcript{}, err
	}
	if transcripts := transcribe(result.Exits[0]); len(transcripts) > 0 {
		return transcripts[0], nil
	}
	return transcript{}, broken("java", result.Exits[0])
}

// list reads the sources, so it needs no solution.
func (j junit) list(ctx context.Context, files Files, _ []string) (transcript, error) {
	box, err := j.Work.Scratch()
	if err != nil {
		return transcript{}, err
	}
	if err := only(files, ".java").write(box); err != nil {
		return transcript{}, err
	}
	return j.tool(ctx, box, "Lister", time.Minute, only(files, ".java").names()...)
}

// compile fills a stage's box. Its transcript has a problem for each file of tests that cannot be compiled.
func (j junit) compile(ctx context.Context, s *stage) (t transcript, err error) {
	if s.box, err = j.Work.Scratch(); err != nil {
		return t, err
	}
	sources, taken := Files{}, map[string]bool{}
	place := func(folder, name string, file File) string {
		at := byPackage(name, file)
		if !taken[at] {
			taken[at], sources[path.Join(folder, at)] = true, file
		}
		return path.Join(folder, at)
	}
	args := append(slices.Clone(j.Recipe.Flags), "--")
	for _, name := range only(s.files, ".java").names() {
		if at := place("given", name, s.files[name]); len(under(name, s.tests)) > 0 {
			args = append(args, name, at)
		}
	}
	for _, name := range only(j.Libraries, ".java").names() {
		place("given", name, j.Libraries[name])
	}
	own := only(j.Own, ".java").names()
	slices.SortStableFunc(own, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, name := range own {
		if path.Base(name) != "module-info.java" {
			place("own", name, j.Own[name])
		}
	}
	if err := sources.write(s.box); err != nil {
		return t, err
	}
	limit := time.Duration(max(j.Recipe.CompileSeconds, 30) * float64(time.Second))
	return j.tool(ctx, s.box, "Builder", limit, args...)
}

// run takes only the first stage, in a sandbox of its own.
func (j junit) run(ctx context.Context, stages []*stage) ([]transcript, error) {
	s := stages[0]
	if s.box == "" {
		if t, err := j.compile(ctx, s); err != nil || t.has("problem") || !t.has("end") {
			return []transcript{t}, err
		}
	}
	kit, err := j.kit(ctx)
	if err != nil {
		return nil, err
	}
	agent, err := witness.Java(ctx, j.Work)
	if err != nil {
		return nil, err
	}
	w, err := witness.New(j.Work, agent)
	if err != nil {
		return nil, err
	}
	room, err := j.Work.Scratch()
	if err != nil {
		return nil, err
	}
	furnish := func() error { return errors.Join(tree.Remove(room), j.furnish(room, s)) }
	if err := furnish(); err != nil {
		return nil, err
	}
	result, record, err := w.Run(ctx, sandbox.Spec{
		Mounts: []sandbox.Mount{kit}, Room: sandbox.Room{Source: room, Target: workDir}, Reset: furnish,
		Limits: sandboxLimits(s.tests), TimedOut: waitedTooLong, Processes: []sandbox.Process{{Args: j.command(s), Dir: workDir}},
	}, witness.Orders{})
	if err != nil {
		return nil, err
	}
	transcripts := transcribe(result.Exits[0])
	if len(transcripts) == 0 {
		return nil, broken("JUnit", result.Exits[0])
	}
	t := transcripts[0]
	given, err := os.ReadFile(filepath.Join(s.box, classesDir, "given"))
	for _, tamper := range record.Unexpected(nil) {
		_, class, compiled := strings.Cut(tamper.By, "/"+classesDir+"/")
		class = strings.ReplaceAll(strings.TrimSuffix(class, ".class"), "/", ".")
		// A student's class may well have a method that is called fail.
		if compiled && !slices.Contains(strings.Fields(string(given)), class) && !strings.HasPrefix(tamper.What, "fail ") {
			t.lines = slices.Insert(t.lines, 0, line{"tamper", []string{tamper.String()}})
		}
	}
	return []transcript{t}, err
}

func (j junit) command(s *stage) []string {
	loading := loadingLimits(s.tests)
	command := []string{j.Language.Run[0], "-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:+DisableAttachMechanism", "-Xss64m", "-Dfile.encoding=UTF-8", "-ea"}
	if loading.MemoryBytes > 0 {
		command = append(command, fmt.Sprintf("-Xmx%dm", max(loading.MemoryBytes>>20, 32)))
	}
	classes := path.Join(workDir, classesDir)
	command = append(command, "-cp", kitDir+":"+j.jars()+":"+classes, "scoreline.unit.Runner", classes, fmt.Sprint(loading.CPUSeconds), fmt.Sprint(loading.WallSeconds))
	for _, test := range s.tests {
		command = append(command, test.Name, test.Unit.File, fmt.Sprint(test.Limits.CPUSeconds), fmt.Sprint(test.Limits.WallSeconds))
	}
	return command
}

// furnish fills a working folder with the classes and all data files. Only the instructor's are resources too.
func (j junit) furnish(room string, s *stage) error {
	files := maps.Clone(j.Own)
	maps.DeleteFunc(files, func(name string, _ File) bool { return strings.HasPrefix(name, classesDir) })
	for name, file := range s.files {
		if path.Ext(name) == ".java" {
			continue
		}
		_, resource, found := strings.Cut("/"+name, "/resources/")
		if !found {
			resource = name[strings.IndexByte(name, '/')+1:]
		}
		maps.DeleteFunc(files, func(other string, _ File) bool {
			return strings.HasPrefix(name, other+"/") || strings.HasPrefix(other, name+"/")
		})
		files[name], files[path.Join(classesDir, resource)] = file, file
	}
	return errors.Join(os.CopyFS(filepath.Join(room, classesDir), os.DirFS(filepath.Join(s.box, classesDir))), files.write(room))
}
