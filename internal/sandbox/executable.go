package sandbox

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/scoreline/scoreline/internal/sandbox/supervisor"
)

// executable is our own program with all that it needs to start. The files are
// passed as descriptors, so the supervisor depends on nothing in the sandbox,
// shows nothing there, and survives an upgrade of the file on disk.
type executable struct {
	program *os.File
	// loader is nil in a static build.
	loader    *os.File
	libraries []*os.File
}

// supervisorArgs returns the end of bubblewrap's command line.
func (l *launch) supervisorArgs() ([]string, error) {
	self, err := ownExecutable()
	if err != nil {
		return nil, fmt.Errorf("open our own program: %w", err)
	}
	path := func(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", l.share(f)) }
	if self.loader == nil {
		return []string{"--", path(self.program), supervisor.Flag}, nil
	}
	var preload []string
	for _, library := range self.libraries {
		preload = append(preload, path(library))
	}
	return []string{"--setenv", "LD_PRELOAD", strings.Join(preload, ":"), "--", path(self.loader), path(self.program), supervisor.Flag}, nil
}

var ownExecutable = sync.OnceValues(func() (self executable, err error) {
	if self.program, err = os.Open("/proc/self/exe"); err != nil {
		return self, err
	}
	program, err := elf.NewFile(self.program)
	if err != nil {
		return self, err
	}
	i := slices.IndexFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if i < 0 {
		return self, nil
	}
	name, err := io.ReadAll(program.Progs[i].Open())
	if err != nil {
		return self, err
	}
	loader, err := realPath(string(bytes.TrimRight(name, "\x00")))
	if err != nil {
		return self, err
	}
	if self.loader, err = os.Open(loader); err != nil {
		return self, err
	}
	self.libraries, err = neededLibraries(program, loader)
	return self, err
})

// neededLibraries opens the libraries that program links to, directly or not, as this process found them.
func neededLibraries(program *elf.File, loader string) ([]*os.File, error) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	type library struct {
		path  string
		needs []string
	}
	loaded, seen := map[string]library{}, map[string]bool{loader: true}
	for line := range strings.Lines(string(maps)) {
		_, path, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(line), " (deleted)"), " /")
		if path = "/" + path; seen[path] || !strings.Contains(path, ".so") {
			continue
		}
		seen[path] = true
		if f, err := elf.Open(path); err == nil {
			names, _ := f.DynString(elf.DT_SONAME)
			needs, _ := f.ImportedLibraries()
			for _, name := range names {
				loaded[name] = library{path, needs}
			}
			_ = f.Close()
		}
	}
	var files []*os.File
	queue, err := program.ImportedLibraries()
	for ; err == nil && len(queue) > 0; queue = queue[1:] {
		if next, ok := loaded[queue[0]]; ok {
			delete(loaded, queue[0])
			var f *os.File
			f, err = os.Open(next.path)
			files, queue = append(files, f), append(queue, next.needs...)
		}
	}
	return files, err
}
