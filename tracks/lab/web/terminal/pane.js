// One shell: its screen, and the socket that feeds it.
import { Problem } from "../../../api.js";
import { redraw } from "../../../dom.js";
import { FitAddon } from "../xterm/addon-fit.mjs";
import { Terminal } from "../xterm/xterm.mjs";

const theme = {
  background: "#0d1424", foreground: "#edf1fa", cursor: "#ffc233", selectionBackground: "#34466f",
  black: "#26314b", red: "#ff8a96", green: "#52dc9c", yellow: "#ffc95c", blue: "#85b0ff", magenta: "#bf8cff", cyan: "#45d3ee", white: "#c9d2e6",
  brightBlack: "#7f8cab", brightRed: "#ffadb5", brightGreen: "#8ceabd", brightYellow: "#ffc233", brightBlue: "#adcaff", brightMagenta: "#d6b5ff", brightCyan: "#8ce6f7", brightWhite: "#ffffff",
};

/** A paste goes in pieces, to stay below the server's limit for a frame. */
const pieceBytes = 1 << 16;
const backlogBytes = 1 << 20;

export class Pane {
  /** @type {"connecting" | "open" | "closed"} */
  state = "connecting";
  /** Why it closed. */
  reason = "";
  element = document.createElement("div");
  /** @type {WebSocket | undefined} */
  #socket;
  #screen = new Terminal({
    theme, fontSize: matchMedia("(max-width: 44rem)").matches ? 12 : 14, lineHeight: 1.15, scrollback: 5000,
    fontFamily: getComputedStyle(document.documentElement).getPropertyValue("--mono"),
    // A student's program writes this screen, so its links lead nowhere.
    linkHandler: { activate() {} },
  });
  /** @type {Uint8Array[]} */
  #waiting = [];
  #waitingBytes = 0;
  #drawing = false;
  #fit = new FitAddon();
  #watcher = new ResizeObserver(() => this.#layOut());

  /** @param {number} number what the page calls it @param {() => Promise<string>} mint gets a fresh token */
  constructor(number, mint) {
    this.number = number;
    this.mint = mint;
    this.#screen.loadAddon(this.#fit);
    this.#screen.onData((text) => this.#type(new TextEncoder().encode(text)));
    this.#screen.onBinary((text) => this.#type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    this.#screen.onResize(() => this.#sendSize());
    this.#watcher.observe(this.element);
    this.connect();
  }

  /** The screen can be built only once its element is on the page. */
  #layOut() {
    if (!this.element.isConnected) return;
    if (!this.#screen.element) {
      this.#screen.open(this.element);
      this.#screen.focus();
    }
    this.#fit.fit();
  }

  /** @param {string | Uint8Array<ArrayBuffer>} frame */
  #send(frame) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(frame);
  }

  /** @param {Uint8Array<ArrayBuffer>} bytes */
  #type(bytes) {
    for (let at = 0; at < bytes.length; at += pieceBytes) this.#send(bytes.subarray(at, at + pieceBytes));
  }

  #sendSize() {
    this.#send(JSON.stringify({ type: "resize", cols: Math.min(this.#screen.cols, 1000), rows: Math.min(this.#screen.rows, 1000) }));
  }

  /** @param {Pane["state"]} state */
  #become(state, reason = "") {
    this.state = state;
    this.reason = reason;
    redraw();
  }

  /** Starts a new shell on a clean screen. */
  async connect() {
    this.#become("connecting");
    const address = new URL("terminal", location.href);
    address.protocol = location.protocol.replace("http", "ws");
    try {
      address.searchParams.set("token", await this.mint());
    } catch (error) {
      this.#become("closed", Problem.from(error).message);
      return;
    }
    if (this.state !== "connecting") return;
    const socket = (this.#socket = new WebSocket(address));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#screen.reset();
      this.#screen.focus();
      this.#sendSize();
      this.#become("open");
    };
    socket.onmessage = ({ data }) => this.#show(new Uint8Array(data));
    socket.onclose = ({ reason }) => this.#become("closed", reason || "The connection was lost.");
  }

  /** Of output that comes far faster than it can be drawn, keeps the newest, so that Ctrl-C is seen to work. @param {Uint8Array} bytes */
  #show(bytes) {
    this.#waiting.push(bytes);
    this.#waitingBytes += bytes.length;
    while (this.#waitingBytes > backlogBytes) this.#waitingBytes -= this.#waiting.shift()?.length ?? 0;
    if (!this.#drawing) this.#draw();
  }

  #draw() {
    const pieces = this.#waiting.splice(0);
    this.#waitingBytes = 0;
    this.#drawing = pieces.length > 0;
    for (const piece of pieces) this.#screen.write(piece, piece === pieces.at(-1) ? () => this.#draw() : undefined);
  }

  dispose() {
    this.#become("closed");
    this.#socket?.close();
    this.#watcher.disconnect();
    this.#screen.dispose();
  }
}
