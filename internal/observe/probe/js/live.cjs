// Turns the application's knobs, on its loop: those of its connection pools, and those
// of a module from export --live, which finds this by a global symbol.
'use strict';

const { setWithinLimit } = require('./changes.cjs');
const queues = require('./queues.cjs');
const { rangeOf } = require('./ranges.cjs');
const registry = require('./registry.cjs');
const { define } = require('./wrap.cjs');

/**
 * @typedef {object} Knob
 * @property {string} key as in a scenario
 * @property {number | string} value
 * @property {boolean} acts whether the application has used what it governs
 * @property {(value: any) => void} [set]
 */

/**
 * Exported modules outlive releases, so this may only be added to.
 * @typedef {{ knobs(): Iterable<Knob>, state(): object }} Tunable
 */

class Live {
  /** @type {Tunable} */
  #resources = { knobs: queues.knobs, state: registry.state };
  /** @type {Tunable | undefined} the last to load */
  #module;
  /** @type {Map<string, number | string>} all that has been turned, also for knobs that are yet to appear */
  #wanted = new Map();
  #applied = 0;
  /** @type {Map<string, string>} */
  #refused = new Map();

  constructor() {
    /** The module calls this as it loads, and whenever it has new knobs. */
    const offer = (/** @type {Tunable} */ module) => {
      this.#module = module;
      this.#enforce(module);
    };
    define(globalThis, Symbol.for('tuneloop.live'), { value: offer });
  }

  /** @param {import('./changes.cjs').Change} change */
  apply({ id, settings, refused }) {
    for (const [key, value] of settings) setWithinLimit(this.#wanted, key, value);
    this.#applied = id;
    this.#refused = refused;
  }

  /** Sets any knob that is not as wanted, and describes them all. */
  take() {
    /** @type {Record<'knobs' | 'fixed', Record<string, number | string>>} */
    const values = { knobs: {}, fixed: {} };
    const state = {};
    for (const tunable of this.#module ? [this.#resources, this.#module] : [this.#resources]) {
      this.#enforce(tunable);
      for (const { key, value, acts } of attempt(() => [...tunable.knobs()]) ?? []) {
        values[acts ? 'knobs' : 'fixed'][key] = value === Infinity ? (rangeOf(key)?.most ?? 0) : value;
      }
      Object.assign(state, Object.fromEntries(Object.entries(attempt(() => tunable.state()) ?? {}).filter(([, value]) => value)));
    }
    return { ...state, ...values, applied: this.#applied, refused: Object.fromEntries(this.#refused), module: this.#module !== undefined };
  }

  /** @param {Tunable} tunable */
  #enforce(tunable) {
    if (this.#wanted.size === 0) return;
    for (const { key, value, set } of attempt(() => [...tunable.knobs()]) ?? []) {
      try {
        if (this.#wanted.has(key) && this.#wanted.get(key) !== value) set?.(this.#wanted.get(key));
      } catch (error) {
        this.#wanted.delete(key);
        this.#refused.set(key, `it failed with ${error}`.slice(0, 200));
      }
    }
  }
}

/**
 * A version of a library that is not as expected has no knobs, and does no harm.
 * @template T
 * @param {() => T} read
 */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

module.exports = { Live };
