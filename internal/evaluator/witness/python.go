package witness

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed python/*.py
var pythonFiles embed.FS

// PythonSources has, in the folder "python", the files of [Python]. They are for a runner that
// loads the hooks itself, and gives them what they would take from core.py.
func PythonSources() fs.FS { return pythonFiles }

// Python is the kit for pytest and unittest, from Python 3.5 on. It comes in as sitecustomize, and loads
// any other module of that name too. Where a script sets PYTHONPATH anew, it comes in through the user's
// site-packages, unless those are off, as in most virtual environments. Python's -I and -S keep it out.
func Python() Kit {
	return Kit{Install: installPython, Env: func(getenv func(string) string) []string {
		env := []string{prepend("PYTHONPATH", Dir+"/python", getenv)}
		if getenv("PYTHONUSERBASE") == "" {
			env = append(env, "PYTHONUSERBASE="+Dir+"/user")
		}
		return env
	}}
}

// Scripts adds to [Python] a runner of the framework "script" for each process that runs a file or -c, and no framework.
// Its one test has the file's name. It is Finished unless another file ends the process with 0.
func Scripts() Kit {
	return Kit{
		Install: func(dir string) error { return os.WriteFile(filepath.Join(dir, "scripts"), nil, 0o600) },
		Env:     func(func(string) string) []string { return nil },
	}
}

// userHook is a line of a .pth file, which site.py runs with sitedir set to the file's folder.
const userHook = `import os, sys; f = os.path.abspath(sys._getframe(1).f_locals["sitedir"] + "/../../../../python/core.py"); ` +
	`s = open(f); c = compile(s.read(), f, "exec"); s.close(); exec(c, {"__file__": f, "__name__": "witness"})` + "\n"

func installPython(dir string) error {
	const oldest, newest = 5, 20
	lib := filepath.Join(dir, "user", "lib")
	packages := filepath.Join(lib, "python", "site-packages")
	err := errors.Join(os.CopyFS(dir, pythonFiles), os.MkdirAll(packages, 0o755), os.WriteFile(filepath.Join(packages, "witness.pth"), []byte(userHook), 0o600))
	for minor := oldest; minor <= newest; minor++ {
		err = errors.Join(err, os.Symlink("python", filepath.Join(lib, fmt.Sprintf("python3.%d", minor))))
	}
	return err
}
