// Follows connection pools: who asks for a connection, when they get it, and when
// they give it back. It reads nothing of what is sent over one.
'use strict';

const { onLibrary } = require('./adapters.cjs');
const { now } = require('./board.cjs');
const { ordinalOf } = require('./resources.cjs');
const { sourceOfSocket } = require('./sources.cjs');

const maxPools = 32; // scenario.MaxResources; calls through any more are those of no pool
const maxLeases = 10_000; // in one batch

/** @typedef {import('./adapters.cjs').Adapter} Adapter */
/** @typedef {{ number: number, ordinal: number, adapter: Adapter, pool: WeakRef<object>, size: number, timeout: number, waiting: number, peak: number }} Followed */
/** @typedef {{ pool: Followed, owner: import('./timeline.cjs').Owner, at: number }} Ask */

class Pools {
  #timeline;
  /** @type {Followed[]} */
  #followed = [];
  /** @type {WeakMap<object, Followed>} */
  #byPool = new WeakMap();
  /** @type {WeakMap<object, { id: number, owner: Ask['owner'], socket?: object }>} the lease of each connection that is out */
  #out = new WeakMap();
  /** @type {WeakSet<Function>} callbacks that are followed already, which a pool may pass to itself again */
  #callbacks = new WeakSet();
  #leased = 0;
  /** @type {{ id: number, pool: number, owner: number, asked: number, got: number, socket: number, failed: boolean }[]} */
  #leases = [];
  /** @type {{ id: number, at: number }[]} */
  #releases = [];

  /** @param {import('./timeline.cjs').Timeline} timeline */
  constructor(timeline) {
    this.#timeline = timeline;
    onLibrary(timeline.guard((prototype, adapter) => this.#adapt(prototype, adapter)));
  }

  take() {
    const pools = this.#followed.map((followed) => {
      const { adapter, ordinal, size, timeout, waiting, peak } = this.#timeline.guard(refresh)(followed) ?? followed;
      return { library: adapter.library, ordinal, size, timeout, waiting, peak };
    });
    const part = { pools, leases: this.#leases, releases: this.#releases };
    this.#leases = [];
    this.#releases = [];
    return part;
  }

  /**
   * @param {any} prototype
   * @param {Adapter} adapter
   */
  #adapt(prototype, adapter) {
    this.#followAcquire(prototype, adapter);
    const released = this.#timeline.guard((connection) => this.#released(connection));
    for (const method of adapter.release) {
      prototype[method] = new Proxy(prototype[method], {
        apply(release, pool, args) {
          released(args[0]);
          return Reflect.apply(release, pool, args);
        },
      });
    }
  }

  /**
   * @param {any} prototype
   * @param {Adapter} adapter
   */
  #followAcquire(prototype, adapter) {
    const timeline = this.#timeline;
    const asked = timeline.guard((pool) => this.#asked(pool, adapter));
    const answered = timeline.guard((ask, connection) => this.#answered(ask, connection));

    /** A pool calls back from within whoever gave a connection up. */
    const withCallback = (/** @type {Ask} */ ask, /** @type {Function} */ callback) => {
      const followed = new Proxy(callback, {
        apply(_, self, args) {
          const outer = timeline.owner;
          timeline.switchTo(ask.owner);
          answered(ask, args[0] ? undefined : args[1]);
          try {
            return Reflect.apply(callback, self, args);
          } finally {
            timeline.switchTo(outer);
          }
        },
      });
      this.#callbacks.add(followed);
      return followed;
    };

    /** The promise that this returns takes the other's place, so a rejection that nobody handles is still reported. */
    const withPromise = (/** @type {Ask} */ ask, /** @type {Promise<object>} */ promise) =>
      promise.then(
        (connection) => {
          answered(ask, connection);
          return connection;
        },
        (error) => {
          answered(ask, undefined);
          throw error;
        },
      );

    prototype[adapter.acquire] = new Proxy(prototype[adapter.acquire], {
      apply: (acquire, pool, args) => {
        const ask = this.#callbacks.has(args[0]) ? undefined : asked(pool);
        if (!ask) return Reflect.apply(acquire, pool, args);
        if (typeof args[0] === 'function') return Reflect.apply(acquire, pool, [withCallback(ask, args[0]), ...args.slice(1)]);
        const result = /** @type {any} */ (Reflect.apply(acquire, pool, args));
        if (typeof result?.then === 'function') return withPromise(ask, result);
        if (typeof result?.promise?.then === 'function') result.promise = withPromise(ask, result.promise);
        return result;
      },
    });
  }

  /**
   * @param {object} pool
   * @param {Adapter} adapter
   * @returns {Ask | undefined}
   */
  #asked(pool, adapter) {
    let followed = this.#byPool.get(pool);
    if (!followed) {
      if (this.#followed.length === maxPools) return undefined;
      followed = refresh({ number: this.#followed.length, ordinal: ordinalOf(pool), adapter, pool: new WeakRef(pool), size: 0, timeout: 0, waiting: 0, peak: 0 });
      this.#followed.push(followed);
      this.#byPool.set(pool, followed);
    }
    followed.waiting++;
    return { pool: followed, owner: this.#timeline.owner, at: now() };
  }

  /**
   * @param {Ask} ask
   * @param {any} connection or undefined, if there was none to be had
   */
  #answered({ pool, owner, at }, connection) {
    pool.waiting--;
    pool.peak = Math.max(pool.peak, pool.waiting);
    if (this.#leases.length === maxLeases) return;
    const id = ++this.#leased;
    const failed = typeof connection !== 'object' || connection === null;
    const socket = failed ? undefined : sourceOfSocket(connection.connection?.stream ?? connection.stream);
    if (!failed) this.#out.set(connection, { id, owner, socket });
    this.#leases.push({ id, pool: pool.number, owner: owner?.incoming ? owner.id : 0, asked: at, got: now(), socket: socket?.id ?? 0, failed });
  }

  /** @param {object} connection */
  #released(connection) {
    const lease = this.#out.get(connection);
    if (!lease) return;
    this.#out.delete(connection);
    this.#releases.push({ id: lease.id, at: now() });
    if (lease.socket) lease.owner?.asked?.delete(lease.socket);
    this.#timeline.switchTo(this.#timeline.owner); // the driver is done
  }
}

/**
 * Reads a pool's settings again, unless it has been collected.
 * @param {Followed} followed
 */
function refresh(followed) {
  const pool = followed.pool.deref();
  if (pool) {
    const whole = (/** @type {unknown} */ value) => Math.min(Math.max(0, Math.ceil(Number(value)) || 0), 2 ** 31);
    followed.size = whole(followed.adapter.size(pool));
    followed.timeout = whole(followed.adapter.timeoutMs(pool)) * 1000;
  }
  return followed;
}

module.exports = { Pools };
