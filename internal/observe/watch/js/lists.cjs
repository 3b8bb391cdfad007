// Follows the calls of forEachChunked in a module from export --live, so that the model
// can cut the same work up in other ways.
'use strict';

const { now } = require('./board.cjs');

const maxLists = 10_000; // in one batch

class Lists {
  /** @type {{ owner: number, from: number, to: number, items: number }[]} */
  #ended = [];

  /** @param {import('./timeline.cjs').Timeline} timeline */
  constructor(timeline) {
    const begin = () => {
      const { owner } = timeline;
      const from = now();
      return (/** @type {number} */ items) => {
        if (owner && this.#ended.length < maxLists) this.#ended.push({ owner: owner.id, from, to: now(), items });
      };
    };
    Object.defineProperty(globalThis, Symbol.for('tuneloop.list'), { value: begin, configurable: true });
  }

  take() {
    return this.#ended.splice(0);
  }
}

module.exports = { Lists };
