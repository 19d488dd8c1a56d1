package event

// The kinds of job.
const (
	// JobBuild takes a BuildJob and gives a Build.
	JobBuild = "lab.build"
	// JobTest takes a TestJob and gives an Outcome.
	JobTest = "lab.test"
)

// CacheVersion must be raised when an evaluator would judge a job differently.
const CacheVersion = 2

// BuildJob builds a student's work as handed in, and looks for banned functions.
type BuildJob struct {
	Version int      `json:"version"`
	Source  string   `json:"source"`
	Recipe  Recipe   `json:"recipe"`
	Banned  []string `json:"banned,omitempty"`
}

// TestJob runs one test. It is asked for once the BuildJob has passed.
type TestJob struct {
	Version int     `json:"version"`
	Source  string  `json:"source"`
	Recipe  Recipe  `json:"recipe"`
	Checker Checker `json:"checker"`
	Case    Case    `json:"case"`
}

// Recipe says how a student's folder becomes programs.
type Recipe struct {
	// Languages are those allowed. The first with a source file in the folder is used.
	Languages []Language `json:"languages"`
	// Programs each name the source file at which a program starts; it is built with the files that it needs.
	// Without any, the language's files, at any depth, make one program.
	Programs []string `json:"programs,omitempty"`
	// Build, if set, replaces the language's own command.
	Build *BuildCommand `json:"build,omitzero"`
	// Flags are for the build as handed in, and TestFlags, if set, replace them for tests.
	Flags     []string `json:"flags,omitempty"`
	TestFlags []string `json:"test_flags,omitempty"`
	// Libraries is a folder of the instructor's sources, objects and headers.
	Libraries string `json:"libraries,omitzero"`
	// Include has, by language, a folder that is copied over the student's.
	Include map[string]string `json:"include,omitempty"`
	// MainClass is Java's, with its package. Without one, it is the class that has main.
	MainClass string `json:"main_class,omitzero"`
	// Framework is that of the lab's unit tests, if it has any.
	Framework string `json:"framework,omitzero"`
	// SkipPlainBuild leaves all building to the tests, for work that has no main of its own.
	SkipPlainBuild bool    `json:"skip_plain_build,omitzero"`
	CompileSeconds float64 `json:"compile_seconds,omitzero"`
	// Image is the id of the one that everything runs in. Without one, the host's tools are used.
	Image string `json:"image,omitzero"`
	// Unconfined records --no-sandbox.
	Unconfined bool `json:"unconfined,omitzero"`
}

// BuildCommand builds a program by build files, such as a Makefile.
type BuildCommand struct {
	Command []string `json:"command"`
	// Program is the file that it makes, from the folder that it runs in.
	Program string `json:"program"`
	// Files is a folder of the instructor's, which is copied over that one.
	Files string `json:"files,omitzero"`
}

// Language is how programs in one language are built and run.
type Language struct {
	Name string `json:"name"`
	// Family is "c", "c++", "java" or "python" for a language with autotests, bans
	// or memory checks, and otherwise empty.
	Family string `json:"family,omitzero"`
	// Extensions are those of files that are built or run, and Headers those of
	// other source files. Both include the dot.
	Extensions []string `json:"extensions"`
	Headers    []string `json:"headers,omitempty"`
	// Compile, which may be empty, and Run are commands. In them {sources} and
	// {flags} stand for lists, {main} for the main file or class, {program} for
	// the file to write and {out} for its folder.
	Compile []string `json:"compile,omitempty"`
	Run     []string `json:"run"`
	// Crash is a regular expression for what the runtime writes to standard error about an uncaught exception.
	Crash string `json:"crash,omitzero"`
	// Toolchain is the version that the publishing machine had, or "" if it had none.
	Toolchain string `json:"toolchain,omitzero"`
}

// Checker is the memory checker, for C and C++.
type Checker struct {
	// Mode is Sanitizers, Valgrind or Off.
	Mode string `json:"mode"`
	// Toolchain has the versions of what it uses.
	Toolchain string `json:"toolchain,omitzero"`
}

// The modes of a Checker.
const (
	Sanitizers = "sanitizers"
	Valgrind   = "valgrind"
	Off        = "off"
)

// Case is all that decides one test's outcome, given the programs.
type Case struct {
	// Processes run together, in one sandbox and one fresh working folder.
	Processes []Process `json:"processes"`
	// Files is a folder that is copied into the working folder, over the student's files.
	Files string `json:"files,omitzero"`
	// Data is a folder that is shown, read-only, at DataDir.
	Data     string    `json:"data,omitzero"`
	Limits   Limits    `json:"limits"`
	Autotest *Autotest `json:"autotest,omitzero"`
	// JudgeExit fails an exit status other than 0.
	JudgeExit bool `json:"judge_exit,omitzero"`
	// Strict also fails blocks that are still reachable or possibly lost at exit,
	// and descriptors left open. Without it only definite leaks count.
	Strict bool `json:"strict,omitzero"`
	// ExpectCrash passes a crash; without one, output is judged as usual.
	ExpectCrash bool `json:"expect_crash,omitzero"`
	// ExpectException passes an uncaught exception, and nothing else.
	ExpectException bool `json:"expect_exception,omitzero"`
}

// DataDir stands, in a Process's arguments, for the folder where Case.Data is shown.
const DataDir = "{data}"

// Process is one program's part in a Case.
type Process struct {
	// Program is one of Recipe.Programs, or empty if there is only one program.
	Program     string   `json:"program,omitzero"`
	Args        []string `json:"args,omitempty"`
	Stdin       string   `json:"stdin,omitzero"` // a blob
	DelayMillis int      `json:"delay_ms,omitzero"`
	// Produces names a file in the working folder to judge in place of the output.
	Produces string `json:"produces,omitzero"`
	// Expected has blobs, of which one must match. Without any, output is not judged.
	Expected []string `json:"expected,omitempty"`
	Match    Match    `json:"match"`
}

// Limits bound each process of a Case. Memory checkers get more.
type Limits struct {
	CPUSeconds  float64 `json:"cpu_seconds"`
	WallSeconds float64 `json:"wall_seconds"`
	MemoryBytes int64   `json:"memory_bytes"`
	OutputBytes int64   `json:"output_bytes"`
}

// Match says how output is compared.
type Match struct {
	// Style is the format whose rules apply.
	Style string `json:"style"`
	// Compare, if set, replaces those rules.
	Compare Comparison `json:"compare,omitzero"`

	// These are for Buildservice.
	IgnoreWhitespace bool `json:"ignore_whitespace,omitzero"`
	Substring        bool `json:"substring,omitzero"`
	Regex            bool `json:"regex,omitzero"`

	// Flags are those of ICPC's default validator, or the arguments of Validator.
	Flags     []string   `json:"flags,omitempty"`
	Validator *Validator `json:"validator,omitzero"`
}

// Comparison is the way to compare that a policy names.
type Comparison struct {
	// By is Exactly, ByLines or ByTokens.
	By string `json:"by"`
	// Tolerance is the absolute or relative error that a number among the tokens may have.
	Tolerance *float64 `json:"tolerance,omitzero"`
}

// The ways to compare.
const (
	Exactly  = "exact"
	ByLines  = "lines"
	ByTokens = "tokens"
)

// Validator is an ICPC package's own judge of output.
type Validator struct {
	// Source is its folder, with sources in one of Languages or with build and run scripts.
	Source      string     `json:"source"`
	Languages   []Language `json:"languages"`
	Interactive bool       `json:"interactive,omitzero"`
	// Scores means that it must write score.txt, and MayScore that it writes that, score_multiplier.txt or neither.
	Scores   bool `json:"scores,omitzero"`
	MayScore bool `json:"may_score,omitzero"`
	// Passes is the most times that it may have the program run. With 0, it is not asked.
	Passes  int     `json:"passes,omitzero"`
	Seconds float64 `json:"seconds"`
}

// Autotest is code that is patched into the student's, to run in place of main.
type Autotest struct {
	Code            string   `json:"code"`
	GlobalTop       string   `json:"global_top,omitzero"`
	GlobalAboveMain string   `json:"global_above_main,omitzero"`
	Require         []string `json:"require,omitempty"` // names or prototypes
	// Replace has pairs of old and new words, in order.
	Replace [][2]string `json:"replace,omitempty"`
}

// Place is a position in a student's file, or in a part of an Autotest.
type Place struct {
	File   string `json:"file,omitzero"`
	Line   int    `json:"line,omitzero"`
	Column int    `json:"column,omitzero"`
}

// Diagnostic is one message of a compiler's.
type Diagnostic struct {
	Place    Place  `json:"place"`
	Severity string `json:"severity"` // "error" or "warning"
	Message  string `json:"message"`
	// Code is the option behind a warning, such as -Wunused-variable.
	Code string `json:"code,omitzero"`
}

// Hit is one use of a banned function.
type Hit struct {
	Function string `json:"function"`
	Place    Place  `json:"place"`
	Snippet  string `json:"snippet"`
}

// Build is the outcome of a BuildJob.
type Build struct {
	// Verdict is Pass, CompileError or NoSources.
	Verdict  string `json:"verdict"`
	Reason   string `json:"reason,omitzero"`
	Language string `json:"language,omitzero"`
	Command  string `json:"command,omitzero"`
	// Log is a blob of all that the compiler said, if anything.
	Log         string       `json:"log,omitzero"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	TimedOut    bool         `json:"timed_out,omitzero"`
	Hits        []Hit        `json:"hits,omitempty"`
	// Notes say what was assumed, such as a main file found under another name.
	Notes []string `json:"notes,omitempty"`
}

// Outcome is that of a TestJob.
type Outcome struct {
	Verdict string `json:"verdict"`
	// Reason is one line, with the student's file and line where there is one.
	Reason string `json:"reason,omitzero"`
	// Symbol is the one that is missing.
	Symbol string `json:"symbol,omitzero"`
	// Build is set if the test's own build failed.
	Build *Build `json:"build,omitzero"`
	// Runs has one for each process that ran, in the Case's order.
	Runs []Run `json:"runs,omitempty"`
	// Score is what a scoring Validator gave.
	Score *float64 `json:"score,omitzero"`
	// Multiplier is the part of the test's points that it gave in place of a Score.
	Multiplier *float64 `json:"multiplier,omitzero"`
}

// Run is what one process did. Texts are blobs, and are left out when empty.
type Run struct {
	Verdict  string `json:"verdict"`
	ExitCode int    `json:"exit_code,omitzero"`
	// Signal is a name, such as SIGSEGV.
	Signal     string `json:"signal,omitzero"`
	Exception  bool   `json:"exception,omitzero"`
	CPUMillis  int64  `json:"cpu_ms"`
	WallMillis int64  `json:"wall_ms"`
	Stdout     string `json:"stdout,omitzero"`
	Stderr     string `json:"stderr,omitzero"`
	// Output is what was compared: a produced file, or the output of an Autotest's code.
	Output string `json:"output,omitzero"`
	// Matched is nil if nothing was compared.
	Matched *bool `json:"matched,omitzero"`
	// Backtrace is that of a crash, and CrashAt its first frame in the student's code.
	Backtrace string `json:"backtrace,omitzero"`
	CrashAt   Place  `json:"crash_at,omitzero"`
	// Checked means that a memory checker ran. Report is its text.
	Checked bool    `json:"checked,omitzero"`
	Report  string  `json:"report,omitzero"`
	Faults  []Fault `json:"faults,omitempty"`
	// JudgeMessage is a Validator's, and is for staff only.
	JudgeMessage string `json:"judge_message,omitzero"`
}

// Fault is one finding of a memory checker.
type Fault struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// At and AllocatedAt are the first frames in the student's code.
	At          Place `json:"at,omitzero"`
	AllocatedAt Place `json:"allocated_at,omitzero"`
	Bytes       int64 `json:"bytes,omitzero"`
}

// The kinds of Fault.
const (
	InvalidAccess  = "invalid_access"
	Uninitialised  = "uninitialised"
	InvalidFree    = "invalid_free"
	MismatchedFree = "mismatched_free"
	Lost           = "lost"
	IndirectlyLost = "indirectly_lost"
	PossiblyLost   = "possibly_lost"
	Reachable      = "reachable"
	OpenDescriptor = "open_descriptor"
)
