package witness

import (
	"bufio"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"
)

const (
	maxLineBytes = 64 << 10
	// What comes after either of these is dropped, so the runners are not Finished.
	maxRecordBytes = 128 << 20
	maxLines       = 1_000_000
)

// listener reads the pipe. Our own lines go through it too, so that they come after all that the sandbox wrote.
type listener struct {
	pipe        *os.File
	again, over string
	done        chan error
	heard       *hearing
}

func listen(pipe *os.File, progress func()) *listener {
	l := &listener{pipe: pipe, again: rand.Text(), over: rand.Text(), done: make(chan error, 1), heard: newHearing(progress)}
	go func() { l.done <- l.read() }()
	return l
}

func (l *listener) read() error {
	lines := bufio.NewReaderSize(l.pipe, maxLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return err
		}
		switch text := string(line[:len(line)-1]); text {
		case "":
		case l.over:
			return nil
		case l.again:
			l.heard = newHearing(l.heard.progress)
		default:
			l.heard.take(text)
		}
	}
}

func (l *listener) say(line string) error {
	_, err := l.pipe.WriteString("\n" + line + "\n")
	return err
}

// forget drops all that was heard. If the pipe is broken, finish says so.
func (l *listener) forget() { _ = l.say(l.again) }

func (l *listener) finish() (Record, error) {
	if err := l.say(l.over); err != nil {
		return Record{}, err
	}
	err := <-l.done
	record := Record{Processes: len(l.heard.processes)}
	for _, runner := range l.heard.runners {
		record.Runners = append(record.Runners, *runner)
	}
	return record, err
}

// hearing makes runners of lines.
type hearing struct {
	progress     func()
	bytes, lines int
	processes    map[string]*process
	// open are the processes that have not exited, oldest first.
	open    []*process
	runners []*Runner
}

type process struct {
	// depth is its place in open.
	depth   int
	runners []*Runner
	target  string
	// begun has the places of the last runner's tests that have not ended.
	begun map[string]int
}

func newHearing(progress func()) *hearing {
	return &hearing{progress: progress, processes: map[string]*process{}}
}

var unescape = strings.NewReplacer("%25", "%", "%09", "\t", "%0A", "\n")

func (h *hearing) take(line string) {
	if h.bytes, h.lines = h.bytes+len(line), h.lines+1; h.bytes > maxRecordBytes || h.lines > maxLines {
		return
	}
	fields := strings.Split(strings.ToValidUTF8(line, "\uFFFD"), "\t")
	if len(fields) < 2 {
		return
	}
	for i, field := range fields {
		fields[i] = unescape.Replace(field)
	}
	token, word, fields := fields[0], fields[1], fields[2:]
	switch p := h.processes[token]; {
	case p == nil && word == "start":
		p = &process{depth: len(h.open)}
		h.processes[token], h.open = p, append(h.open, p)
	case p == nil:
	case word == "exit":
		// What it started counts as gone with it.
		if p.depth < len(h.open) && h.open[p.depth] == p {
			h.open = h.open[:p.depth]
		}
		for _, runner := range p.runners {
			runner.Exited = true
		}
	case word == "run" && len(fields) >= 2:
		runner := &Runner{Framework: fields[0], Setting: fields[1], Args: fields[2:], Inside: p.depth > 0}
		if len(p.runners) == 1 && p.runners[0].Framework == "script" {
			*p.runners[0] = *runner
		} else {
			h.runners, p.runners = append(h.runners, runner), append(p.runners, runner)
		}
		p.target, p.begun = "", map[string]int{}
	case len(p.runners) > 0:
		if word == "begin" || word == "test" {
			h.progress()
		}
		p.report(word, append(fields, "", "", ""))
	}
}

// report takes a line about the process's last runner.
func (p *process) report(word string, fields []string) {
	runner, id := p.runners[len(p.runners)-1], fields[0]
	switch word {
	case "part":
		p.target = id
	case "begin":
		p.begun[id] = len(runner.Tests)
		runner.Tests = append(runner.Tests, Test{ID: id, Status: Error, Message: "the test did not reach its end", Target: p.target})
	case "test":
		test := Test{ID: id, Status: Status(fields[1]), Message: fields[2], Target: p.target}
		if !slices.Contains([]Status{Pass, Fail, Skip, XFail}, test.Status) {
			test.Status = Error
		}
		if at, ok := p.begun[id]; ok {
			runner.Tests[at] = test
			delete(p.begun, id)
		} else {
			runner.Tests = append(runner.Tests, test)
		}
	case "problem":
		runner.Tests = append(runner.Tests, Test{ID: id, Status: Error, Message: fields[1], Problem: true, Target: p.target})
	case "tamper":
		runner.Tampering = append(runner.Tampering, Tamper{What: id, By: fields[1]})
	case "quit":
		runner.QuitIn = id
	case "end":
		runner.Finished = true
	}
}
