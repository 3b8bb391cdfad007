/**
 * @typedef {{ once(name: 'abort', listener: () => void): unknown, off(name: 'abort', listener: () => void): unknown }} AbortEmitter
 * @typedef {{ name?: string, filename?: string, transferList?: any, signal?: AbortSignal | AbortEmitter }} RunOptions
 * @typedef {{ run(task: any, options?: RunOptions): Promise<unknown>, threads?: unknown[], idleThreads?: number, queueSize?: number }} Pool
 */

/**
 * Runs an empty task, which a worker answers only once it has loaded its modules.
 * Piscina starts a worker for it if none is free.
 * @param {Pool} pool
 * @param {AbortSignal} [signal]
 */
function ping(pool, signal) {
  return pool.run(undefined, { filename: 'node:process', name: 'uptime', signal });
}

/**
 * Starts a worker if the last one died with tasks in Piscina's queue. Piscina
 * replaces workers only up to minThreads.
 * @param {Pool} pool
 */
function revive(pool) {
  if (pool.queueSize && pool.threads?.length === 0) ping(pool).catch(() => {}); // the pool is closing
}

/** Knows whether a task handed to the pool now would begin at once. */
class Readiness {
  #pool;
  /** @type {Promise<unknown> | undefined} */
  #firstWorkers;

  /** @param {Pool} pool */
  constructor(pool) {
    this.#pool = pool;
    if (!pool.idleThreads) return;
    // Piscina counts its first workers as idle while they are still starting.
    const pings = Array.from({ length: pool.idleThreads }, () => ping(pool));
    const forget = () => (this.#firstWorkers = undefined);
    this.#firstWorkers = Promise.all(pings);
    this.#firstWorkers.then(forget, forget);
  }

  get ready() {
    return !this.#firstWorkers && this.#pool.idleThreads !== 0;
  }

  /**
   * Waits until a worker has become free. Another task may take it first.
   * @param {AbortSignal} signal
   */
  wait(signal) {
    const firstWorkers = this.#firstWorkers;
    if (!firstWorkers) return ping(this.#pool, signal);
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', reject, { once: true });
      firstWorkers.then(resolve, reject);
    });
  }
}

export { Readiness, ping, revive };
