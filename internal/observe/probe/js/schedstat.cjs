// Reads a thread's time on a core, and waiting for one. Only Linux tells the second.
'use strict';

const { closeSync, openSync, readFileSync, readSync } = require('node:fs');

const { onStop } = require('./guard.cjs');

/** @param {string} text of a schedstat file, which is in nanoseconds */
function parse(text) {
  const [busy, waited] = text.split(' ');
  return { busy: Number(busy) / 1e6, waited: Number(waited) / 1e6 };
}

/**
 * The times are 0 if the thread has ended or the system does not tell.
 * @param {number | string} tid
 */
function timesOf(tid) {
  try {
    return parse(readFileSync(`/proc/self/task/${tid}/schedstat`, 'latin1'));
  } catch {
    return { busy: 0, waited: 0 };
  }
}

/** The times of the thread that makes this. It keeps its file open, since it is read at every heartbeat. */
class ThreadTimes {
  cpu = 0;
  waited = 0;
  #text = Buffer.alloc(64);
  /** @type {number | undefined} */
  #file;

  constructor() {
    try {
      const file = (this.#file = openSync('/proc/thread-self/schedstat', 'r'));
      onStop(() => closeSync(file));
    } catch {
      // Node's own reading stands in for it.
    }
  }

  read() {
    if (this.#file === undefined) {
      const { user = 0, system = 0 } = /** @type {any} */ (process).threadCpuUsage?.() ?? {};
      this.cpu = (user + system) / 1000;
      return;
    }
    const length = readSync(this.#file, this.#text, 0, this.#text.length, 0);
    const { busy, waited } = parse(this.#text.toString('latin1', 0, length));
    this.cpu = busy;
    this.waited = waited;
  }
}

module.exports = { ThreadTimes, timesOf };
