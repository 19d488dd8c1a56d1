// What this track adds to the API.
declare namespace API {
  interface ToolResults { entrant: string; counts: Record<string, number>; alone?: string[] }
  interface Overview { verdicts?: ToolResults[] }
}
