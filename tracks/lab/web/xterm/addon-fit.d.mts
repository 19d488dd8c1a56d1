// Ours: it gives tsc the package's types in place of the built code.
export { FitAddon } from "@xterm/addon-fit";
