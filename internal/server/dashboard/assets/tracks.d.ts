// The server writes tracks.js, which imports the track.js of each track that has one.
import type { Track } from "./track.js";

export const offered: Map<string, Partial<Track>>;
