// Samples the application's worker threads, from the sentinel. To cost little, it takes one
// busy thread at a time, for a short while, and then rests.
'use strict';

const { Session } = require('node:inspector');

const { Recording, request } = require('./interrupts.cjs');

const [lookInterval, burst, rest, patience] = [1000, 2000, 3000, 30000];
const leastBusy = 0.05;
const sampleInterval = 19;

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
    if (next && !this.#session && now >= this.#restUntil) this.#sample(next.id, now);
  }

  /**
   * @param {number} thread
   * @param {number} began
   */
  #sample(thread, began) {
    const session = new Session();
    const recording = new Recording(began, sampleInterval);
    let asked = began;
    const ask = (/** @type {string} */ sessionId) => {
      if (this.#session !== session) return;
      asked = performance.now();
      session.post('NodeWorker.sendMessageToWorker', { sessionId, message: JSON.stringify({ id: 1, method: 'Runtime.evaluate', params: request }) });
    };
    this.#session = session;
    this.#latest = thread;
    this.#restUntil = began + burst + rest;
    this.#timer = setTimeout(() => this.#disconnect(), patience);
    session.connectToMainThread();
    session.on('NodeWorker.attachedToWorker', ({ params: { sessionId, workerInfo } }) => {
      if (Number(/\d+/.exec(workerInfo.title)?.[0]) === thread) ask(sessionId);
    });
    session.on('NodeWorker.receivedMessageFromWorker', ({ params: { sessionId, message } }) => {
      recording.add(asked, performance.now(), JSON.parse(message).result?.result?.value);
      if (performance.now() < began + burst) {
        setTimeout(ask, sampleInterval, sessionId).unref();
      } else {
        this.#onProfile(thread, recording.profile);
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
