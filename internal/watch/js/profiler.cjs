// Charges each callback's time on the loop to the request that it descends from.
// An exception in an async hook ends the process, so these do next to nothing.
'use strict';

const { createHook, executionAsyncResource } = require('node:async_hooks');

const { now } = require('./board.cjs');

/** @typedef {import('./requests.cjs').Request | undefined} Owner */

const kOwner = Symbol('tuneloop.owner');

const resource = () => /** @type {{ [kOwner]?: Owner }} */ (executionAsyncResource());

class Profiler {
  #board;
  #hook;
  /** @type {Owner} */
  #owner;
  #since = 0;
  /** @type {Owner[]} the owners of the callbacks that this one is nested in */
  #outer = [];

  /** @param {import('./board.cjs').Board} board */
  constructor(board) {
    this.#board = board;
    this.#hook = createHook({
      init: (_id, _type, _trigger, created) => {
        Reflect.set(created, kOwner, this.#owner);
      },
      before: () => {
        this.#outer.push(this.#owner);
        this.#switchTo(resource()[kOwner]);
      },
      after: () => this.#switchTo(this.#outer.pop()),
    }).enable();
  }

  stop() {
    this.#hook.disable();
  }

  /**
   * Gives the rest of this callback, and those that bring the body, to a request.
   * @param {Owner} request
   */
  begin(request) {
    Reflect.set(resource(), kOwner, request);
    this.#switchTo(request);
  }

  /** Brings the running request's time up to date. */
  settle() {
    const at = now();
    if (this.#owner) this.#owner.loop += at - this.#since;
    this.#since = at;
  }

  /** @param {Owner} owner */
  #switchTo(owner) {
    if (!owner?.incoming) owner = undefined; // a pooled connection outlives the request that made it
    if (owner === this.#owner) return;
    this.settle();
    this.#owner = owner;
    if (owner) this.#board.hold(owner.method, owner.url);
    else this.#board.release();
  }
}

module.exports = { Profiler };
