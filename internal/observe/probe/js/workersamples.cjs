// Samples the application's worker threads, from the sentinel. To cost little, it takes one
// busy thread at a time, for a short while, and then rests.
'use strict';

const { Session } = require('node:inspector');

const [lookInterval, burst, patience] = [1000, 2000, 10000];
/** Starting V8's profiler stops the thread for a walk of its heap, so the rest is so many times as long as that took. */
const [restFactor, shortestRest, longestRest] = [200, 3000, 120000];
const leastBusy = 0.05;
const sampleInterval = 10;
const ids = { started: 1, stopped: 2, other: 3 };

class WorkerSamples {
  #onProfile;
  /** @type {Session | undefined} */
  #session;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {Map<number, number>} each thread's busy time at the last look */
  #busy = new Map();
  #lookedAt = 0;
  #restUntil = 0;
  #latest = 0;

  /** @param {(thread: number, profile: import('node:inspector').Profiler.Profile) => void} onProfile */
  constructor(onProfile) {
    this.#onProfile = onProfile;
  }

  /** @param {import('./threads.cjs').Thread[]} threads */
  tend(threads) {
    const now = performance.now();
    const elapsed = now - this.#lookedAt;
    if (elapsed < lookInterval) return;
    const busy = threads.filter(({ id, busy: total }) => total - (this.#busy.get(id) ?? total) > leastBusy * elapsed);
    this.#busy = new Map(threads.map(({ id, busy: total }) => [id, total]));
    this.#lookedAt = now;
    const next = busy.find(({ id }) => id > this.#latest) ?? busy[0];
    if (next && !this.#session && now >= this.#restUntil) this.#sample(next.id);
  }

  /** @param {number} thread */
  #sample(thread) {
    const session = new Session();
    const began = performance.now();
    /** @type {(sessionId: string, id: number, method: string, params?: object) => void} */
    const ask = (sessionId, id, method, params) => session.post('NodeWorker.sendMessageToWorker', { sessionId, message: JSON.stringify({ id, method, params }) });
    this.#session = session;
    this.#latest = thread;
    this.#restUntil = began + burst + shortestRest;
    this.#timer = setTimeout(() => this.#disconnect(), patience);
    session.connectToMainThread();
    session.on('NodeWorker.attachedToWorker', ({ params: { sessionId, workerInfo } }) => {
      if (Number(/\d+/.exec(workerInfo.title)?.[0]) !== thread) return;
      ask(sessionId, ids.other, 'Profiler.enable');
      ask(sessionId, ids.other, 'Profiler.setSamplingInterval', { interval: 1000 * sampleInterval });
      ask(sessionId, ids.started, 'Profiler.start');
    });
    session.on('NodeWorker.receivedMessageFromWorker', ({ params: { sessionId, message } }) => {
      const { id, result } = JSON.parse(message);
      if (id === ids.started) {
        this.#restUntil = Math.max(this.#restUntil, began + Math.min(restFactor * (performance.now() - began), longestRest));
        setTimeout(() => this.#session === session && ask(sessionId, ids.stopped, 'Profiler.stop'), burst).unref();
      } else if (id === ids.stopped) {
        if (result) this.#onProfile(thread, result.profile);
        setImmediate(() => this.#disconnect()); // Node cannot close a session while that delivers a message
      }
    });
    session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
  }

  #disconnect() {
    clearTimeout(this.#timer);
    this.#session?.disconnect();
    this.#session = undefined;
  }

  close() {
    this.#restUntil = Infinity;
    this.#disconnect();
  }
}

module.exports = { WorkerSamples };
