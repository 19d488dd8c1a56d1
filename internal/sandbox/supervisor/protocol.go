package supervisor

import (
	"strconv"
	"syscall"
	"time"
)

// Flag turns the program into a supervisor, if it is the only argument.
const Flag = "--sandbox-supervisor"

// marker is a variable without which neither Flag nor MountFlag means anything.
// Arguments alone may come from any user of a program that imports us.
const marker = "SCORELINE_INTERNAL_SUPERVISOR"

// Environment is what a process with either flag is started with.
func Environment() []string { return []string{"GOMAXPROCS=1", marker + "=1"} }

// The supervisor's descriptors. Stdin, stdout and stderr of each process follow from FirstStreamFD.
const (
	// ControlFD brings the Plan, then one number for each process to stop. Its end ends everything.
	ControlFD = 3
	// ReportFD takes the byte Ready before any process starts, and the Report after the last has ended.
	ReportFD      = 4
	FirstStreamFD = 5
)

// Ready divides failures to set up, which are ours, from those that the payload may have caused.
const Ready = '!'

// Plan is what to run.
type Plan struct {
	// UID and GID are who to run as; 0 means ourselves.
	UID, GID int
	// CgroupFD, unless 0, is the file that joins the memory cgroup.
	CgroupFD    int
	WatchMemory bool
	// Temporary and Room are the writable folders in memory, which DiskBytes and Files bound. Only the first count as memory.
	Temporary []string
	Room      string
	// RoomFD, unless 0, is a packet socket that takes the Room's descriptor, and answers once that is filled.
	RoomFD           int
	DiskBytes, Files int64
	// ShellFD, unless 0, is a packet socket. The one Command then starts once for each packet, on a new
	// pseudo-terminal, and the answer carries the master side or says why not. Its end ends everything.
	ShellFD int
	// Confined says that the process numbers are the sandbox's own, and OwnUser that RLIMIT_NPROC counts only its processes.
	Confined, OwnUser      bool
	CPU, Wall              time.Duration
	MemoryBytes, FileBytes int64
	Processes              int
	Commands               []Command
}

// Command is one process of a Plan.
type Command struct {
	Args, Env []string
	Dir       string
	Delay     time.Duration
}

// Report is how a Plan ended.
type Report struct {
	// CannotStart names a program that did not start, and why.
	CannotStart string
	// Starved says that a wall time-out may be due to waiting for a CPU.
	Starved bool
	// Stopped says that the supervisor, or a process below it, was seen to stand still.
	Stopped  bool
	Outcomes []Outcome
}

// Outcome is how one Command ended.
type Outcome struct {
	Status    syscall.WaitStatus
	Over      Limit
	CPU, Wall time.Duration
	PeakBytes int64
}

// Limit is a limit that the supervisor found broken.
type Limit int

// The values of Outcome.Over.
const (
	Within Limit = iota
	OverCPU
	OverWall
	OverMemory
	OverDisk
	OverFiles
)

// codec reads or writes NUL-terminated fields, so that one list of fields serves both ways.
// The encoding packages are not used because they are initialised late.
type codec struct {
	data            []byte
	reading, broken bool
}

func (c *codec) text(s *string) {
	if !c.reading {
		c.data = append(append(c.data, *s...), 0)
		return
	}
	for i, b := range c.data {
		if b == 0 {
			*s, c.data = string(c.data[:i]), c.data[i+1:]
			return
		}
	}
	c.broken = true
}

func (c *codec) flag(b *bool) {
	s := strconv.FormatBool(*b)
	c.text(&s)
	*b = s == "true"
}

func number[T ~int | ~int64 | ~uint32](c *codec, values ...*T) {
	for _, v := range values {
		s := strconv.FormatInt(int64(*v), 10)
		c.text(&s)
		n, err := strconv.ParseInt(s, 10, 64)
		*v, c.broken = T(n), c.broken || err != nil
	}
}

func list[T any](c *codec, items *[]T, each func(*T)) {
	n := len(*items)
	number(c, &n)
	if c.reading {
		if n < 0 || n > len(c.data) { // each item takes at least a byte
			n, c.broken = 0, true
		}
		*items = make([]T, n)
	}
	for i := 0; i < len(*items) && !c.broken; i++ {
		each(&(*items)[i])
	}
}

func (p *Plan) fields(c *codec) {
	number(c, &p.UID, &p.GID, &p.CgroupFD, &p.ShellFD, &p.RoomFD, &p.Processes)
	number(c, &p.CPU, &p.Wall)
	number(c, &p.MemoryBytes, &p.FileBytes, &p.DiskBytes, &p.Files)
	list(c, &p.Temporary, c.text)
	c.text(&p.Room)
	c.flag(&p.WatchMemory)
	c.flag(&p.Confined)
	c.flag(&p.OwnUser)
	list(c, &p.Commands, func(cmd *Command) {
		list(c, &cmd.Args, c.text)
		list(c, &cmd.Env, c.text)
		c.text(&cmd.Dir)
		number(c, &cmd.Delay)
	})
}

func (r *Report) fields(c *codec) {
	c.text(&r.CannotStart)
	c.flag(&r.Starved)
	c.flag(&r.Stopped)
	list(c, &r.Outcomes, func(o *Outcome) {
		number(c, &o.Status)
		number(c, &o.Over)
		number(c, &o.CPU, &o.Wall)
		number(c, &o.PeakBytes)
	})
}

// Encode returns the message that starts the plan. No text in the plan may hold a NUL.
func (p *Plan) Encode() []byte {
	var c codec
	p.fields(&c)
	return append(Number(len(c.data)), c.data...)
}

// Number encodes n for ControlFD.
func Number(n int) []byte { return []byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)} }

// DecodeReport reads what followed Ready, and says whether it is whole.
func DecodeReport(data []byte) (r Report, whole bool) {
	c := codec{data: data, reading: true}
	r.fields(&c)
	return r, !c.broken
}

// receive reads one message from ControlFD, and says whether it was whole.
func receive(fields func(*codec)) bool {
	size, _ := readNumber()
	data, _ := readControl(size)
	c := codec{data: data, reading: true}
	fields(&c)
	return !c.broken
}

func readControl(n int) (data []byte, ok bool) {
	data = make([]byte, n)
	for rest := data; len(rest) > 0; {
		got, err := syscall.Read(ControlFD, rest)
		if got <= 0 || err != nil {
			return nil, false
		}
		rest = rest[got:]
	}
	return data, true
}

func readNumber() (n int, ok bool) {
	b, ok := readControl(4)
	if !ok {
		return 0, false
	}
	return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 | int(b[3])<<24, true
}
