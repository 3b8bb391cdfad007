// Measures the application's worker threads. An idle Piscina worker sleeps in
// Atomics.wait, which its loop counts as work, so CPU time is better where the
// system gives it.
'use strict';

const { readFileSync, readdirSync, readlinkSync } = require('node:fs');
const { getEnvironmentData, setEnvironmentData, threadId } = require('node:worker_threads');

const { onStop } = require('./guard.cjs');
const { timesOf } = require('./schedstat.cjs');

const maxThreads = 256; // scenario.MaxWorkers
const directoryKey = 'tuneloop.threads';
const directorySize = 4096;

/**
 * @typedef {object} Thread
 * @property {number} id Node's
 * @property {number} tid Linux's, or 0
 * @property {number} busy its loop's active time, or its CPU time if cpu is set
 * @property {boolean} [cpu]
 * @property {number} [waited] for a core, if cpu is set
 */

/** The main thread's list of its workers. */
class Threads {
  /** @type {Map<number, import('node:worker_threads').Worker>} */
  #alive = new Map();
  /** Each worker writes its tid here, at its ID. */
  #directory = new Int32Array(new SharedArrayBuffer(4 * directorySize));

  constructor() {
    setEnvironmentData(directoryKey, this.#directory);
    const add = (/** @type {import('node:worker_threads').Worker} */ worker) => {
      const id = worker.threadId;
      if (this.#alive.size === maxThreads) return;
      this.#alive.set(id, worker);
      worker.once('exit', () => {
        this.#alive.delete(id);
        Atomics.store(this.#directory, id % directorySize, 0);
      });
    };
    process.on('worker', add);
    onStop(() => {
      process.off('worker', add);
      setEnvironmentData(directoryKey, /** @type {any} */ (undefined));
    });
  }

  /** @returns {Thread[]} */
  list() {
    return Array.from(this.#alive, ([id, worker]) => ({
      id,
      tid: Atomics.load(this.#directory, id % directorySize),
      busy: Math.max(0, worker.performance.eventLoopUtilization().active),
    }));
  }
}

/** Runs on a worker as it starts. It throws on a system without /proc. */
function introduce() {
  const directory = /** @type {Int32Array} */ (getEnvironmentData(directoryKey));
  Atomics.store(directory, threadId % directorySize, ownTid());
}

const ownTid = () => Number(readlinkSync('/proc/thread-self').split('/').pop());

/**
 * Runs on the sentinel, so that it works while the loop is blocked.
 * @param {Thread} thread
 * @returns {Thread}
 */
function withCpuTime(thread) {
  return thread.tid === 0 ? thread : { ...thread, ...timesOf(thread.tid), cpu: true };
}

/** The probe's own threads: the sentinel, on which this runs, and V8's sampler. */
class OwnThreads {
  /** @type {(number | string)[] | undefined} */
  #tids;

  cpuTime() {
    try {
      const isSampler = (/** @type {string} */ tid) => readFileSync(`/proc/self/task/${tid}/comm`, 'latin1').startsWith('v8:ProfEvnt');
      this.#tids ??= [ownTid(), ...readdirSync('/proc/self/task').filter(isSampler)];
      return this.#tids.reduce((/** @type {number} */ sum, tid) => sum + timesOf(tid).busy, 0);
    } catch {
      return 0; // only Linux tells
    }
  }
}

module.exports = { OwnThreads, Threads, introduce, withCpuTime };
