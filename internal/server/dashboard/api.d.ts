// What the API sends, as far as the pages read it. internal/server/live/views.go and
// schemas/result.go say what the fields mean. An empty list may come as null.
declare namespace API {
  type List<T> = T[] | null;
  type Pair = [number, number];

  interface Me { role: "organiser" | "entrant" | "worker" | "public"; entrant?: string; contest?: string; open: boolean }
  interface Summary { contest: string; track: string; tasks: number; entrants: number; provisional: boolean; private: boolean; confidential?: boolean; leader: string; tied?: number }
  interface Jobs { done?: number; open?: number; errored?: number; blocked?: number; reused?: number }
  interface Column { name: string; type: "text" | "count" | "points"; minor?: boolean }
  interface Standing {
    rank?: number; entrant: string; score?: number; provisional: boolean;
    labels?: Record<string, string>; figures?: Record<string, number>; notes?: string[];
  }
  interface Board {
    contest: string; track: string; version: string; you?: string; confidential?: boolean; split?: string; splits?: string[];
    withheld?: boolean; freeze_at?: number; method: string; columns: List<Column>; entries: List<Standing>;
    run?: string; runs?: string[]; runs_version?: number; jobs?: Jobs; warnings?: string[];
  }

  interface TaskScores { task: string; title: string; scores: Record<string, { points: number; provisional?: boolean }> | null }
  interface Series { entrant: string; points: List<Pair> }
  interface Overview { tasks: List<TaskScores>; timeline: List<Series> }

  interface Exhibit { kind: string; title: string; blob?: string; text?: string; private?: boolean; origin?: { entrant: string; kind: string; id: string } }
  interface ExhibitStart { size: number; start: string }
  interface Test { name: string; verdict: string; reason?: string; points?: number; max_points?: number; hidden?: boolean; exhibits?: Exhibit[] }
  interface Submission {
    id: string; kind: string; time?: number; verdict: string; points: number; reason: string;
    details?: Record<string, string>; evidence?: string[]; tests?: Test[]; exhibits?: Exhibit[];
  }
  interface TaskScore { points: number; provisional: boolean; working?: string[]; waiting?: string[] }
  interface TaskSheet { title: string; left_out?: Record<string, number>; sheet: { task: string; score?: TaskScore; submissions: List<Submission>; notes?: string[] } }
  interface Explanation { entrant: string; standing?: Standing; method: string; tasks: List<TaskSheet> }

  interface Outcome { graded: boolean; warnings?: string[] }
  interface Override {
    id: string; time?: number; by: string; action: string; effect: string; reason: string;
    task?: string; entrant?: string; submission?: string; test?: string; split?: string;
    withdrawn?: { time?: number; by: string; reason: string };
  }
  interface OverrideOutcome extends Override, Outcome { moves: List<Move>; open_jobs?: number }
  interface Rule { name: string; value: string; values: string[]; list?: boolean; count?: boolean; shared?: boolean; meaning: string }
  interface Settable { submission?: string[]; kinds?: Record<string, string[]>; test?: string[]; pair?: string[] }
  interface Settings { visibility: string; freeze_at?: number; shown: string; promoted: List<string>; rules: List<Rule>; verdicts: Settable }
  interface Token { id: string; role: string; entrant?: string; contest?: string; note?: string; created: number; revoked: boolean; yours?: boolean; token?: string }
  interface Action { time: number; by: string; contest?: string; what: string }

  interface Place { rank?: number; score?: number }
  interface Judgement { verdict?: string; points: number; reason?: string; displaced?: boolean }
  interface Shift { task: string; submission: string; kind: string; a: Judgement; b: Judgement }
  interface Move { entrant: string; a: Place; b: Place; change: number; submissions: Shift[] }
  interface RunComparison { base: string; to: string; rules: List<{ rule: string; a: string; b: string }>; moves: List<Move> }

  interface Terms {
    task: string; title?: string; due?: number; extended?: boolean; late?: boolean; closed?: boolean; penalty?: number;
    quota?: { limit: number; left: number; renews?: number };
    counts?: "latest" | "best"; counting?: { submission: string; kind: string; points?: number }; replaceable?: string[];
  }
  interface ResultRow { submission: string; kind: string; verdict: string; points: number; reason: string }
  interface Receipt { task: string; entrant: string; submission: string; split?: string }
  interface Status {
    ready: boolean; problems: List<string>; lag: List<{ stage: string; records: number }>; jobs: Jobs;
    evaluations: number; dead_letters: number; viewers: number;
    unfinished: List<ContestJobs>;
  }
  interface ContestJobs { contest: string; jobs: Jobs }
  interface UnfinishedJob {
    key: string; state: "open" | "blocked" | "errored"; contest: string; task: string; entrant: string;
    kind: string; label: string; cause: string; log: string; cure: string;
  }
  interface Letter { id: string; contest: string; stage: string; source: string; reason: string; excerpt: string; cure: string; retriable: boolean }
}
