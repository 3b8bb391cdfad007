// The board is memory that the loop writes and the sentinel reads. It is all that
// can be known of the loop while it is blocked.
'use strict';

const { performance } = require('node:perf_hooks');

const preciseNow = performance.now.bind(performance); // before any fake timers

/** This thread's clock, in whole microseconds. */
const now = () => Math.round(preciseNow() * 1000);

/** The longest route that is reported, in bytes. */
const maxPath = 520;

const times = /** @type {const} */ ({
  due: 0, // when the next heartbeat should run
  idle: 1, // how long the loop had slept, by the last one
  listened: 2, // when an HTTP server first listened, or 0
});

class Board {
  #times;
  #closed;
  #session;
  #holderLength;
  #holder;

  constructor(memory = new SharedArrayBuffer(36 + maxPath)) {
    this.memory = memory;
    this.#times = new BigInt64Array(memory, 0, 3);
    this.#closed = new Int32Array(memory, 24, 1);
    this.#holderLength = new Int32Array(memory, 28, 1);
    this.#session = new Int32Array(memory, 32, 1);
    this.#holder = new Uint8Array(memory, 36);
  }

  /** @param {keyof times} name */
  get(name) {
    return Number(Atomics.load(this.#times, times[name]));
  }

  /**
   * @param {keyof times} name
   * @param {number} micros
   */
  set(name, micros) {
    Atomics.store(this.#times, times[name], BigInt(micros));
  }

  /**
   * Names the request that has the loop. This runs for every request, so it takes
   * no lock: the name is only believed once the loop has stood still.
   * @param {string} method
   * @param {string} route
   */
  hold(method, route) {
    const bytes = this.#holder;
    let n = 0;
    for (let i = 0; i < method.length; i++) bytes[n++] = method.charCodeAt(i);
    bytes[n++] = 0x20;
    for (let i = 0; i < route.length && n < maxPath; i++) bytes[n++] = route.charCodeAt(i);
    this.#holderLength[0] = n;
  }

  release() {
    this.#holderLength[0] = 0;
  }

  /** The method and path given to hold, or ''. */
  holder() {
    return String.fromCharCode(...this.#holder.subarray(0, Atomics.load(this.#holderLength, 0)));
  }

  /** Says that the sentinel is ready for V8's profiles. */
  announceSession() {
    Atomics.store(this.#session, 0, 1);
    Atomics.notify(this.#session, 0);
  }

  /** @param {number} milliseconds the longest to block this thread */
  awaitSession(milliseconds) {
    Atomics.wait(this.#session, 0, 0, milliseconds);
  }

  /** Says that the sentinel will send no more. */
  close() {
    Atomics.store(this.#closed, 0, 1);
    Atomics.notify(this.#closed, 0);
  }

  /** @param {number} milliseconds the longest to block this thread */
  awaitClose(milliseconds) {
    Atomics.wait(this.#closed, 0, 0, milliseconds);
  }
}

module.exports = { Board, now };
