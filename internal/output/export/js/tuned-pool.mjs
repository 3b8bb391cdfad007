import { gateOf } from './guard.mjs';
import { PoolQueue } from './pool-queue.mjs';
import { levelOf } from './priority.mjs';
import { poolOptions, tasksInFlight } from './settings.mjs';
import { ping } from './workers.mjs';

/** @typedef {{ id: number, currentUsage: number }} PoolWorker its usage is Infinity if a task with a signal has it */

/** @type {Set<number>} the IDs of workers that get no more tasks until they have none */
let draining = new Set();

/**
 * Resizes a Piscina, which reads its options afresh for each task. It starts a worker
 * for a task that finds none free. It gives a task with a signal a worker to itself,
 * so one that calls process.exit ends a worker and takes no other task with it.
 */
class TunedPool {
  #pool;
  #gate;
  #minimum;
  #maxQueue;
  /** @type {number | undefined} once it has been turned */
  #limit;
  #resized = false;
  #sendingErrands = false;
  #retiring = 0;
  #pings = 0;
  #peak = 0;
  /** @type {Map<number, PoolWorker | undefined>} those that have started; Piscina tells of each only then */
  #workers = new Map();

  /** @param {any} pool a Piscina */
  constructor(pool) {
    const { minThreads, maxThreads, maxQueue } = pool.options;
    this.#pool = pool;
    this.#gate = gateOf(pool);
    this.#minimum = minThreads < maxThreads ? minThreads : Infinity;
    this.#maxQueue = maxQueue;
    for (const { threadId } of pool.threads) this.#workers.set(threadId, undefined);
    pool.on('workerCreate', (/** @type {PoolWorker} */ worker) => this.#workers.set(worker.id, worker));
    Object.defineProperty(pool.options, 'maxQueue', {
      get: () => this.#roomInPiscina(),
      set: (limit) => (this.#maxQueue = limit),
    });
  }

  get options() {
    return this.#pool.options;
  }

  /** The workers that are kept when idle, or Infinity for all of them. */
  get minimum() {
    return this.#minimum;
  }

  /** @returns {number} */
  get limit() {
    return this.#limit ?? (this.#gate.used ? this.#gate.waitingLimit : this.#maxQueue);
  }

  /** Tasks that are waiting past the new limit keep their places. */
  set limit(limit) {
    this.#limit = this.#gate.waitingLimit = limit;
  }

  /** @param {number} size */
  resize(size) {
    this.#resized = true;
    this.options.maxThreads = size;
    this.options.minThreads = Math.min(this.#minimum, size);
    this.#sendErrands(() => {
      while (this.#pool.threads.length - this.#retiring > size) this.#retireOne();
    });
    this.#settle();
    this.#gate.places = size * (tasksInFlight / poolOptions.maxThreads);
    this.#gate.fill();
  }

  state() {
    const workers = this.#describeWorkers();
    const running = workers.reduce((sum, { holding }) => sum + holding, 0);
    const queue = this.#gate.used ? this.#gate.waiting : this.#queue?.tasks;
    const { waiting, oldest, peak } = queue?.census() ?? { waiting: [0, 0, 0, 0], oldest: [0, 0, 0, 0], peak: 0 };
    // Tasks with a signal, and those in a queue of the application's own, show only in the total.
    const unseen = this.#tasksInPiscina() - (this.#gate.used ? 0 : (queue?.size ?? 0));
    waiting[levelOf('normal')] += Math.max(0, unseen);
    this.#peak = Math.max(this.#peak, peak, waiting.reduce((sum, count) => sum + count));
    return { running, waiting, oldest, peak: this.#peak, limit: Math.min(this.limit, 1e6), retiring: this.#retiring, workers };
  }

  get #queue() {
    const { taskQueue } = this.options;
    return taskQueue instanceof PoolQueue ? taskQueue : undefined;
  }

  /** The application's tasks that wait there, less those that starting workers will take. */
  #tasksInPiscina() {
    return Math.max(0, this.#pool.queueSize - this.#pings - this.#retiring);
  }

  /** Errands take no task's place. Where guard keeps the limit, Piscina must take all that it is handed. */
  #roomInPiscina() {
    if (this.#sendingErrands) return Infinity;
    if (this.#limit === undefined && !this.#resized) return this.#maxQueue;
    const room = this.#gate.used ? Math.max(this.limit, this.#gate.places, this.#gate.inside) : this.limit;
    return room && room + (this.#queue?.errands.length ?? 0);
  }

  /** @param {() => void} send */
  #sendErrands(send) {
    this.#sendingErrands = true;
    try {
      send();
    } finally {
      this.#sendingErrands = false;
    }
  }

  #retireOne() {
    const retired = () => {
      this.#retiring--;
      this.#settle();
    };
    this.#retiring++;
    this.#pool.run(0, { filename: 'node:process', name: 'exit', signal: new AbortController().signal }).then(retired, retired);
  }

  /** Starts the workers that are missing, and chooses those to drain. */
  #settle() {
    const pool = this.#pool;
    const { minThreads, maxThreads, concurrentTasksPerWorker } = this.options;
    const needed = pool.threads.length + Math.ceil(this.#tasksInPiscina() / concurrentTasksPerWorker);
    const wanted = Math.min(maxThreads, Math.max(minThreads, needed));
    const answered = () => this.#pings--;
    this.#sendErrands(() => {
      // The first pings fill the workers that are free. A pool that is closing takes none.
      for (let left = wanted * (concurrentTasksPerWorker + 1); left > 0 && pool.threads.length < wanted; left--) {
        this.#pings++;
        ping(pool).then(answered, answered);
      }
    });
    draining = new Set(this.#threadIds().reverse().slice(0, this.#retiring));
  }

  #threadIds() {
    /** @type {{ threadId: number }[]} */
    const threads = this.#pool.threads;
    return threads.map(({ threadId }) => threadId).filter((id) => id > 0);
  }

  /** Of workers that had started before tunable was called, only how many are idle is known. */
  #describeWorkers() {
    const ids = this.#threadIds();
    this.#workers = new Map([...this.#workers].filter(([id]) => ids.includes(id)));
    let idle = this.#pool.idleThreads - [...this.#workers.values()].filter((worker) => worker?.currentUsage === 0).length;
    // Piscina gives a task to its first free worker, so the last are the likeliest to be idle.
    const workers = ids.sort((a, b) => b - a).map((id) => {
      if (!this.#workers.has(id)) return { id, state: 'starting', holding: 0 };
      const usage = this.#workers.get(id)?.currentUsage ?? Number(idle-- <= 0);
      return { id, state: usage > 0 ? 'busy' : 'idle', holding: usage === Infinity ? 1 : usage };
    });
    return workers.reverse();
  }
}

/**
 * Chooses as Piscina's own balancer does, but lets draining workers run empty. One that
 * takes several tasks at once might otherwise never be free to end.
 * @this {{ options: { concurrentTasksPerWorker: number } }} Piscina's pool
 * @param {{ isAbortable: boolean }} task
 * @param {PoolWorker[]} workers
 */
function leastBusy(task, workers) {
  let chosen = null;
  let least = task.isAbortable ? 1 : this.options.concurrentTasksPerWorker;
  for (const worker of workers) {
    if (worker.currentUsage < least && (worker.currentUsage === 0 || !draining.has(worker.id))) {
      chosen = worker;
      least = worker.currentUsage;
    }
  }
  return chosen;
}

export { TunedPool, leastBusy };
