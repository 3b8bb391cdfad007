// Gives each connection pool a size knob. A pool is found as it is made, and read once
// for each batch, so its calls cost nothing more until it is first resized.
'use strict';

const { onLibrary } = require('./adapters.cjs');

const maxPools = 32; // scenario.MaxResources

/** @typedef {import('./adapters.cjs').Adapter} Adapter */
/** @typedef {{ name: string, adapter: Adapter, pool: WeakRef<any>, used: boolean }} Resource */

/** @type {WeakMap<object, number>} */
const ordinals = new WeakMap();

/**
 * A pool's place among those of its library, from 1, or 0 if it is not known. The
 * order of making is the same in every process of a service, as that of use is not.
 * @param {object} pool
 */
const ordinalOf = (pool) => ordinals.get(pool) ?? 0;

class Resources {
  /** @type {Resource[]} */
  #all = [];
  /** @type {Map<Adapter, number>} */
  #made = new Map();

  constructor() {
    onLibrary((prototype, adapter) => {
      const add = (/** @type {object} */ pool) => this.#add(pool, adapter);
      Reflect.defineProperty(prototype, adapter.field, {
        configurable: true,
        set(value) {
          Reflect.defineProperty(this, adapter.field, { value, configurable: true, enumerable: true, writable: true });
          add(this);
        },
      });
    });
  }

  /** @returns {Generator<import('./live.cjs').Knob>} */
  *knobs() {
    for (const { name, adapter, pool, used } of this.#open()) {
      const value = Number(adapter.size(pool)) || Infinity;
      yield { key: `resource.${name}.size`, value, acts: used, set: (size) => resize(pool, adapter, size) };
    }
  }

  state() {
    const resources = [];
    for (const { name, adapter, pool, used } of this.#open()) {
      const { open, idle, waiting } = adapter.count(pool);
      const size = Math.min(Math.ceil(Number(adapter.size(pool))) || Infinity, 10_000);
      if (used) resources.push({ name, size, running: open - idle, waiting, timeout: Math.ceil(Number(adapter.timeoutMs(pool))) || 0 });
    }
    return { resources };
  }

  /**
   * @param {object} pool its constructor has yet to finish
   * @param {Adapter} adapter
   */
  #add(pool, adapter) {
    const ordinal = (this.#made.get(adapter) ?? 0) + 1;
    this.#made.set(adapter, ordinal);
    ordinals.set(pool, ordinal);
    const name = ordinal === 1 ? adapter.library : `${adapter.library}_${ordinal}`; // as in timeline/pools.go
    if (this.#all.length < maxPools) this.#all.push({ name, adapter, pool: new WeakRef(pool), used: false });
  }

  /** The pools that are still open. The rest are forgotten. */
  #open() {
    this.#all = this.#all.filter((resource) => {
      const { adapter } = resource;
      const pool = resource.pool.deref();
      if (!pool || adapter.closed(pool) || typeof pool[adapter.reuse] !== 'function') return false;
      resource.used ||= adapter.count(pool).open > 0;
      return true;
    });
    return this.#all.map((resource) => ({ ...resource, pool: resource.pool.deref() }));
  }
}

/**
 * @param {any} pool
 * @param {Adapter} adapter
 * @param {number} size
 */
function resize(pool, adapter, size) {
  if (!Object.hasOwn(pool, adapter.reuse)) {
    const value = (/** @type {any[]} */ ...args) => adapter.reuseWithinSize(pool, Object.getPrototypeOf(pool)[adapter.reuse], args);
    Object.defineProperty(pool, adapter.reuse, { value, configurable: true, writable: true });
  }
  adapter.resize(pool, size);
}

module.exports = { Resources, ordinalOf };
