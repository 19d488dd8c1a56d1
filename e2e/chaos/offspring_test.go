//go:build linux

package chaos

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// offspring is a process that descends from one that the test has started. No other is ever signalled.
type offspring struct {
	ancestor *process
	pid      int
	status
}

// status is what /proc says of a live process.
type status struct {
	name   string
	parent int
	// born tells it from a later process with the same id.
	born string
}

func statusOf(pid int) (s status, alive bool) {
	const stateField, parentField, bornField = 0, 1, 19
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // a process may end at any time
	text := string(content)
	from, to := strings.Index(text, "("), strings.LastIndex(text, ")")
	fields := strings.Fields(text[to+1:])
	if from < 0 || len(fields) <= bornField || fields[stateField] == "Z" {
		return s, false
	}
	parent, _ := strconv.Atoi(fields[parentField])
	return status{text[from+1 : to], parent, fields[bornField]}, true
}

// offspringOf lists parents before their children.
func offspringOf(ancestors ...*process) (found []*offspring) {
	entries, _ := os.ReadDir("/proc") // with none, the wait for a job fails
	children := map[int][]*offspring{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if s, alive := statusOf(pid); alive {
				children[s.parent] = append(children[s.parent], &offspring{pid: pid, status: s})
			}
		}
	}
	var descend func(ancestor *process, pid int)
	descend = func(ancestor *process, pid int) {
		for _, child := range children[pid] {
			child.ancestor, found = ancestor, append(found, child)
			descend(ancestor, child.pid)
		}
	}
	for _, ancestor := range ancestors {
		descend(ancestor, ancestor.cmd.Process.Pid)
	}
	return found
}

func (o *offspring) alive() bool {
	now, alive := statusOf(o.pid)
	return alive && now.born == o.born
}

// signal reports whether the process was still there. It takes its handle first, which no later process can inherit.
func (o *offspring) signal(signal syscall.Signal) bool {
	handle, err := os.FindProcess(o.pid)
	if err != nil {
		return false
	}
	defer handle.Release() //nolint:errcheck // it only closes the handle
	return o.alive() && handle.Signal(signal) == nil
}
