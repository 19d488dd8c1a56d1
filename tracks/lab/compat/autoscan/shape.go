package autoscan

import "time"

// Graded is the answer to a grade. docs/migration.md says which names are autOScan's.
type Graded struct {
	RunID      string        `json:"run_id"`
	PolicyName string        `json:"policy_name"`
	SourceFile string        `json:"source_file"`
	StartedAt  time.Time     `json:"started_at"`
	FinishedAt time.Time     `json:"finished_at"`
	Summary    gradeSummary  `json:"summary"`
	Results    []gradeResult `json:"results"`
	Contest    string        `json:"contest"`
	Warnings   []string      `json:"warnings"`
}

type gradeSummary struct {
	Total          int            `json:"total_submissions"`
	CompilePass    int            `json:"compile_pass"`
	CompileFail    int            `json:"compile_fail"`
	CompileTimeout int            `json:"compile_timeout"`
	BannedHits     int            `json:"banned_hits_total"`
	WithBanned     int            `json:"submissions_with_banned"`
	Clean          int            `json:"clean_submissions"`
	TopBanned      map[string]int `json:"top_banned_functions"`
	Millis         int64          `json:"duration_ms"`
}

type gradeResult struct {
	Submission struct {
		ID     string   `json:"id"`
		Path   string   `json:"path"`
		CFiles []string `json:"c_files"`
	} `json:"submission"`
	Compile      compilation  `json:"compile"`
	Scan         bannedScan   `json:"scan"`
	Status       string       `json:"status" enum:"timed_out,failed,banned,clean,error"`
	SourceFiles  []sourceFile `json:"source_files"`
	Tests        testSummary  `json:"tests"`
	MultiProcess []scenario   `json:"multi_process,omitempty"`
	Verdict      string       `json:"verdict"`
	Reason       string       `json:"reason"`
	Score        float64      `json:"score"`
}

type compilation struct {
	OK       bool     `json:"ok"`
	Command  []string `json:"command"`
	Stdout   string   `json:"stdout"`
	Stderr   string   `json:"stderr"`
	Millis   int64    `json:"duration_ms"`
	TimedOut bool     `json:"timed_out"`
}

type bannedScan struct {
	Hits        []bannedHit `json:"hits"`
	ParseErrors []string    `json:"parse_errors"`
}

type bannedHit struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Snippet  string `json:"snippet"`
}

type sourceFile struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

type testSummary struct {
	Total         int `json:"total"`
	Passed        int `json:"passed"`
	Failed        int `json:"failed"`
	CompileFailed int `json:"compile_failed"`
	// MissingExpected stays 0, since setup refuses a policy that lacks such a file.
	MissingExpected int        `json:"missing_expected_output"`
	Cases           []testCase `json:"cases"`
}

type testCase struct {
	Index        int           `json:"index"`
	Name         string        `json:"name"`
	Status       string        `json:"status" enum:"compile_failed,timeout,crashed,fail,pass,error"`
	Millis       int64         `json:"duration_ms"`
	Message      string        `json:"message"`
	OutputMatch  string        `json:"output_match" enum:"none,pass,fail"`
	OutputSource string        `json:"output_source" enum:"stdout,file"`
	ProducedFile string        `json:"produced_file,omitempty"`
	Stdout       string        `json:"stdout"`
	Stderr       string        `json:"stderr"`
	Expected     *string       `json:"expected_output,omitzero"`
	Actual       *string       `json:"actual_output,omitzero"`
	Diff         []diffLine    `json:"diff_lines,omitempty"`
	Valgrind     *memoryReport `json:"valgrind,omitzero"`
	Verdict      string        `json:"verdict"`
}

type diffLine struct {
	Type    string `json:"type" enum:"same,added,removed"`
	Content string `json:"content"`
	Line    int    `json:"line_num"`
}

type memoryReport struct {
	Status         string `json:"status" enum:"pass,fail"`
	Errors         int    `json:"error_summary"`
	DefinitelyLost int64  `json:"definitely_lost_bytes"`
	IndirectlyLost int64  `json:"indirectly_lost_bytes"`
	PossiblyLost   int64  `json:"possibly_lost_bytes"`
	StillReachable int64  `json:"still_reachable_bytes"`
	Open           int    `json:"open_file_descriptors"`
	Standard       int    `json:"standard_file_descriptors"`
	Extra          int    `json:"extra_open_file_descriptors"`
	Message        string `json:"message"`
	Log            string `json:"log"`
}

type scenario struct {
	Name         string                     `json:"scenario_name"`
	Order        []string                   `json:"order"`
	Processes    map[string]scenarioProcess `json:"processes"`
	AllCompleted bool                       `json:"all_completed"`
	AllPassed    bool                       `json:"all_passed"`
	Nanos        int64                      `json:"total_duration_ns"`
	Verdict      string                     `json:"verdict"`
	Message      string                     `json:"message"`
}

type scenarioProcess struct {
	Name        string        `json:"name"`
	SourceFile  string        `json:"source_file"`
	Passed      bool          `json:"passed"`
	TimedOut    bool          `json:"timed_out"`
	Killed      bool          `json:"killed"`
	CrashReason string        `json:"crash_reason,omitempty"`
	Nanos       int64         `json:"duration_ns"`
	OutputMatch string        `json:"output_match" enum:"none,pass,fail"`
	Stdout      string        `json:"stdout"`
	Stderr      string        `json:"stderr"`
	Diff        []diffLine    `json:"output_diff,omitempty"`
	Valgrind    *memoryReport `json:"valgrind,omitzero"`
}
