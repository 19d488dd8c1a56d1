// What this track adds to the API.
declare namespace API {
  interface Curve { task: string; entrant: string; metrics: Record<string, [number, number, number]>; roc?: Pair[] }
  interface Overview { curves?: Curve[] }
}
