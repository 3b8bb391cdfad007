// The sentinel's part in turning knobs: it reads tuneloop's changes, and hands them to
// the loop one at a time. Those that come while the loop is blocked are merged.
'use strict';

const { rangeOf } = require('./ranges.cjs');

const maxLine = 1 << 20; // characters
const maxSettings = 1024; // more than a process has knobs

/**
 * @typedef {object} Change
 * @property {number} id
 * @property {Map<string, number | string>} settings each within its range
 * @property {Map<string, string>} refused why each of the others was
 */

class Changes {
  #deliver;
  #errands;
  /** @type {Record<string, number>} the highest number that each errand has had */
  #done = {};
  /** @type {string | undefined} the line so far, or nothing once it is too long */
  #line = '';
  /** @type {Change | undefined} */
  #next;
  /** @type {number | undefined} the ID of the change that the loop has yet to apply */
  #awaited;

  /**
   * @param {(change: Change) => void} deliver
   * @param {Record<string, () => void>} errands each is run when its number in a change has risen
   */
  constructor(deliver, errands) {
    this.#errands = errands;
    this.#deliver = deliver;
  }

  /** @param {string} text the next of what tuneloop has written */
  read(text) {
    for (const [i, piece] of text.split('\n').entries()) {
      if (i > 0) {
        if (this.#line) this.#merge(this.#line);
        this.#line = '';
      }
      const fits = this.#line !== undefined && this.#line.length + piece.length <= maxLine;
      this.#line = fits ? this.#line + piece : undefined;
    }
    this.#pass();
  }

  /** @param {number} id the latest change that the loop has applied */
  applied(id) {
    if (id === this.#awaited) this.#awaited = undefined;
    this.#pass();
  }

  /** @param {string} line one that is not a change is ignored */
  #merge(line) {
    const { change: id, settings, ...counts } = parse(line) ?? {};
    for (const [name, run] of Object.entries(this.#errands)) {
      if (!Number.isSafeInteger(counts[name]) || counts[name] <= (this.#done[name] ?? 0)) continue;
      this.#done[name] = counts[name];
      run();
    }
    if (!Number.isSafeInteger(id) || id < 1) return;
    const next = (this.#next ??= { id, settings: new Map(), refused: new Map() });
    next.id = id;
    for (const [key, value] of Object.entries(settings ?? {})) {
      const range = rangeOf(key);
      if (range?.allows(value)) {
        next.refused.delete(key);
        setWithinLimit(next.settings, key, value);
      } else {
        setWithinLimit(next.refused, key.slice(0, 400), range ? `it must be ${range.allowed}` : 'it cannot be changed in a running process');
      }
    }
  }

  #pass() {
    if (this.#next && this.#awaited === undefined) {
      this.#deliver(this.#next);
      this.#awaited = this.#next.id;
      this.#next = undefined;
    }
  }
}

/** @param {string} line */
function parse(line) {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/**
 * @template T
 * @param {Map<string, T>} settings
 * @param {string} key
 * @param {T} value
 */
function setWithinLimit(settings, key, value) {
  if (settings.has(key) || settings.size < maxSettings) settings.set(key, value);
}

module.exports = { Changes, setWithinLimit };
