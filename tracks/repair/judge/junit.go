package judge

import (
	"bytes"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scoreline/scoreline/internal/evaluator/witness"
)

// junitKits leaves a program with no JUnit alone, as a JVM mentions the witness on its stderr, which a script may compare.
func (p *prepared) junitKits(ctx context.Context) ([]witness.Kit, error) {
	usesJUnit := slices.ContainsFunc(slices.Concat(p.Deployed, p.Private), func(name string) bool {
		return path.Ext(name) == ".java" && bytes.Contains(p.readDeployed(name), []byte("junit."))
	})
	if !usesJUnit {
		return nil, nil
	}
	kit, err := witness.Java(ctx, p.built.work)
	if errors.Is(err, witness.ErrNoJavac) {
		return nil, nil // the check says that nothing is witnessed
	}
	return []witness.Kit{kit}, err
}

var className = regexp.MustCompile(`^[\w.]+$`)

// mavenSurvey runs the function one for each argument, with a mvn that only notes its call. It prints a line for each argument.
const mavenSurvey = `
fake=$(mktemp -d) && chmod 755 "$fake" || exit
cat >"$fake/mvn" <<END && chmod +x "$fake/mvn" || exit
#!/bin/sh
printf '%s ' "\$(env | cksum)" "\$@" >>$fake/calls
END
for id; do
	PATH=$fake:$PATH one "$id" >/dev/null 2>&1
	echo >>"$fake/calls"
done
cat "$fake/calls"`

// surveyMaven accepts ids of classes that the script hands to one call of Maven as -Dtest, and a list of them likewise.
func surveyMaven(ctx context.Context, r *testRun, ids []string) ([]string, error) {
	if r.site.program.Fetch == "" || slices.ContainsFunc(ids, func(id string) bool { return !className.MatchString(id) }) {
		return nil, nil
	}
	asked := append(slices.Clone(ids), ids[0]+","+ids[1])
	seen, err := r.observe(ctx, "one() (\n"+r.tests.Command+"\n)"+mavenSurvey, asked, timeFor(r.tests, true), witness.Orders{})
	calls := strings.Split(strings.TrimSuffix(string(seen.exit.Stdout), "\n"), "\n")
	if err != nil || len(calls) != len(asked) || len(seen.record.Runners) > 0 || strings.Count(calls[0], " -Dtest=") != 1 {
		return nil, err
	}
	before, after, found := strings.Cut(calls[0], " -Dtest="+ids[0]+" ")
	for i, call := range calls {
		if !found || call != before+" -Dtest="+asked[i]+" "+after {
			return nil, nil
		}
	}
	return ids, nil
}

// Surefire has the first of these settings up to version 2, and the second from 2.14 on.
const jvmForEachClass = `export MAVEN_OPTS="$MAVEN_OPTS -DforkMode=always -DreuseForks=false"` + "\n"

// runMaven starts Maven once. Each class still has a JVM of its own, so no static field carries over to another.
func runMaven(ctx context.Context, r *testRun, _ string, orders witness.Orders) (observation, error) {
	const maxListBytes = 100_000 // Linux allows an argument 128 KiB
	list := strings.Join(orders.Targets, ",")
	if len(list) > maxListBytes {
		list = list[:strings.LastIndexByte(list[:maxListBytes], ',')]
	}
	seen, err := r.observe(ctx, jvmForEachClass+r.tests.Command, []string{list}, timeFor(r.tests, true), witness.Orders{Patience: orders.Patience})
	seen.record = mergeForks(seen.record, orders.Targets)
	return seen, err
}

// mergeForks makes one runner of the JVMs that reached their end. It gives none unless each ran the tests of one target.
func mergeForks(record witness.Record, targets []string) witness.Record {
	all := witness.Runner{Framework: "junit", Finished: true, Exited: true}
	for _, fork := range record.Runners {
		all.Tampering = append(all.Tampering, fork.Tampering...)
		if fork.Inside || !fork.Finished || !fork.Exited {
			all.Finished = false
			break
		}
		if len(fork.Tests) == 0 {
			continue
		}
		at := slices.IndexFunc(targets, func(target string) bool { return isOfClass(fork.Tests[0], target) })
		for _, test := range fork.Tests {
			if at < 0 || !isOfClass(test, targets[at]) {
				return witness.Record{}
			}
			test.Target = targets[at]
			all.Tests = append(all.Tests, test)
		}
	}
	return witness.Record{Runners: []witness.Runner{all}}
}

// isOfClass takes a class's name with or without its package, as surefire does.
func isOfClass(test witness.Test, name string) bool {
	class, _, _ := strings.Cut(test.ID, "#")
	class, _, _ = strings.Cut(class, "$")
	return strings.HasSuffix("."+class, "."+name)
}
