package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

const walkTests = 50

const walksSource = `def steps(n):
    count = 0
    while n > 1:
        n = 3 * n + 1 if n % 2 else n // 2
        count += 1
    return count


def longest(starts):
    return min(starts, key=steps)
`

const walksTests = `import pytest

from walks import longest, steps


@pytest.mark.parametrize("offset", range(%d))
def test_doubling_adds_a_step(offset):
    for n in range(offset + 1, offset + %d):
        assert steps(2 * n) == steps(n) + 1
`

const walksTestPatch = `diff --git a/tests/test_walks.py b/tests/test_walks.py
--- a/tests/test_walks.py
+++ b/tests/test_walks.py
@@ -9,1 +9,5 @@
         assert steps(2 * n) == steps(n) + 1
+
+
+def test_longest():
+    assert longest([8, 27, 5]) == 27
`

// walksFix is a correct patch. Each name for its variable makes a distinct one.
const walksFix = `diff --git a/walks/__init__.py b/walks/__init__.py
--- a/walks/__init__.py
+++ b/walks/__init__.py
@@ -9,2 +9,3 @@
 def longest(starts):
-    return min(starts, key=steps)
+    %[1]s = max(starts, key=steps)
+    return %[1]s
`

const commitWalks = `set -e
cd "$0/repos/walks"
git init -q
git add .
git -c user.name=bench -c user.email=bench@example.org commit -qm Walks
git clone -q . ../../by-hand
git rev-parse HEAD
`

func fixFile(i int) string { return fmt.Sprintf("fix%d.diff", i) }

// writeInstance writes a repository, a data set with one instance of it, and the same patches under two sets of tools' names.
func writeInstance(ctx context.Context, dir string, patches, walks int) error {
	const id = "bench__walks-1"
	files := map[string]string{
		"repos/walks/walks/__init__.py":   walksSource,
		"repos/walks/tests/test_walks.py": fmt.Sprintf(walksTests, walkTests, walks),
		"tests.diff":                      walksTestPatch,
	}
	for i := range patches {
		fix := fmt.Sprintf(walksFix, fmt.Sprint("best", i))
		files[fixFile(i)] = fix
		for _, tools := range []string{"fresh", "seen"} {
			files[tools+".jsonl"] += jsonLine(map[string]any{"instance_id": id, "model_name_or_path": fmt.Sprint(tools, i), "model_patch": fix})
		}
	}
	if err := writeFiles(dir, files); err != nil {
		return err
	}
	_, commit, err := measure(ctx, "sh", "-c", commitWalks, dir)
	if err != nil {
		return err
	}
	passing := make([]string, walkTests)
	for i := range passing {
		passing[i] = fmt.Sprintf("tests/test_walks.py::test_doubling_adds_a_step[%d]", i)
	}
	return writeFiles(dir, map[string]string{"walks.jsonl": jsonLine(map[string]any{
		"instance_id":  id,
		"repo":         "bench/walks",
		"base_commit":  strings.TrimSpace(string(commit)),
		"patch":        fmt.Sprintf(walksFix, "found"),
		"test_patch":   walksTestPatch,
		"FAIL_TO_PASS": []string{"tests/test_walks.py::test_longest"},
		"PASS_TO_PASS": passing,
	})})
}

func jsonLine(record map[string]any) string {
	line, _ := json.Marshal(record) // it holds only strings
	return string(line) + "\n"
}
