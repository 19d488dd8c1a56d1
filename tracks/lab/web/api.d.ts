// What this track adds to the API.
declare namespace API {
  interface PassRate { task: string; test: string; hidden?: boolean; passed: number; total: number }
  interface TestFailure { entrant: string; kind: string; submission: string; verdict: string; reason: string }
  interface Similar { task: string; entrant_a: string; entrant_b: string; similarity: number }
  interface Side { entrant: string; files: List<{ path: string; text: string; lines: List<[number, number, number]> }> }
  interface Comparison { similarity: number; a: Side; b: Side }
  interface Me { terminals?: boolean }
  interface Overview { tests?: PassRate[] }
}
