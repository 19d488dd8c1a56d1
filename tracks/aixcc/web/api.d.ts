// What this track adds to the API.
declare namespace API {
  interface Bug { task: string; bug: string; found_by: List<string>; fixed_by: List<string> }
  interface Overview { bugs?: Bug[] }
}
