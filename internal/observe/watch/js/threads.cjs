// Measures the application's worker threads. An idle Piscina worker sleeps in
// Atomics.wait, which its loop counts as work, so CPU time is better where the
// system gives it.
'use strict';

const { readFileSync, readlinkSync } = require('node:fs');
const { getEnvironmentData, setEnvironmentData, threadId } = require('node:worker_threads');

const maxThreads = 256; // scenario.MaxWorkers
const directoryKey = 'tuneloop.threads';
const directorySize = 4096;
const clockTick = 10_000; // USER_HZ is 100 wherever Node runs

/**
 * @typedef {object} Thread
 * @property {number} id Node's
 * @property {number} tid Linux's, or 0
 * @property {number} busy its loop's active time, or its CPU time if cpu is set
 * @property {boolean} [cpu]
 */

/** The main thread's list of its workers. */
class Threads {
  /** @type {Map<number, import('node:worker_threads').Worker>} */
  #alive = new Map();
  /** Each worker writes its tid here, at its ID. */
  #directory = new Int32Array(new SharedArrayBuffer(4 * directorySize));

  constructor() {
    setEnvironmentData(directoryKey, this.#directory);
    process.on('worker', (worker) => {
      const id = worker.threadId;
      if (this.#alive.size === maxThreads) return;
      this.#alive.set(id, worker);
      worker.once('exit', () => {
        this.#alive.delete(id);
        Atomics.store(this.#directory, id % directorySize, 0);
      });
    });
  }

  /** @returns {Thread[]} */
  list() {
    return Array.from(this.#alive, ([id, worker]) => ({
      id,
      tid: Atomics.load(this.#directory, id % directorySize),
      busy: Math.max(0, Math.round(worker.performance.eventLoopUtilization().active * 1000)),
    }));
  }
}

/** Runs on a worker as it starts. It throws on a system without /proc. */
function introduce() {
  const directory = /** @type {Int32Array} */ (getEnvironmentData(directoryKey));
  Atomics.store(directory, threadId % directorySize, Number(readlinkSync('/proc/thread-self').split('/').pop()));
}

/**
 * Runs on the sentinel, so that it works while the loop is blocked.
 * @param {Thread} thread
 * @returns {Thread}
 */
function withCpuTime(thread) {
  if (thread.tid === 0) return thread;
  try {
    const stat = readFileSync(`/proc/self/task/${thread.tid}/stat`, 'latin1');
    const [user, system] = stat.slice(stat.lastIndexOf(')') + 2).split(' ').slice(11, 13).map(Number);
    return { ...thread, busy: (user + system) * clockTick, cpu: true };
  } catch {
    return { ...thread, busy: 0, cpu: true }; // it has just ended
  }
}

module.exports = { Threads, introduce, withCpuTime };
