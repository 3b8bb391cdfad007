// What the loop and the sentinel tell each other at once, in memory that they share.
'use strict';

const signals = /** @type {const} */ ({
  sampling: 0, // the sentinel is ready for V8's profiles
  closed: 1, // it will send no more
});

class Board {
  #due;
  #signals;

  constructor(memory = new SharedArrayBuffer(16)) {
    this.memory = memory;
    this.#due = new Float64Array(memory, 0, 1);
    this.#signals = new Int32Array(memory, 8, 2);
  }

  /** When the next heartbeat should run. It is long past if the loop is blocked. */
  get due() {
    return this.#due[0];
  }

  set due(at) {
    this.#due[0] = at;
  }

  /** @param {keyof signals} signal */
  announce(signal) {
    Atomics.store(this.#signals, signals[signal], 1);
    Atomics.notify(this.#signals, signals[signal]);
  }

  /**
   * Blocks this thread until the other has announced a signal.
   * @param {keyof signals} signal
   * @param {number} patience
   */
  await(signal, patience) {
    Atomics.wait(this.#signals, signals[signal], 0, patience);
  }
}

module.exports = { Board };
