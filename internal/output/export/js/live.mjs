import { taskLoads } from './admit.mjs';
import { chunkedGate } from './for-each-gated.mjs';
import { priorities } from './priority.mjs';
import { agingMs, chunkSize, chunkTimeMs, chunkedLimit, chunksPerTurn, setters, shedLagMs, yieldBy } from './settings.mjs';
import { sampleLagIfNeeded, shedding } from './shed-by-lag.mjs';
import { TunedPool, leastBusy } from './tuned-pool.mjs';
import { priorityMix } from './unmarked-by-mix.mjs';

/** @typedef {{ key: string, value: number | string, acts: boolean, set?: (value: any) => void }} Knob */

/**
 * Only the probe of tuneloop watch defines this. It checks each value before it sets it.
 * @type {((module: { knobs(): Knob[], state(): object }) => void) | undefined}
 */
const offerToProbe = Reflect.get(globalThis, Symbol.for('tuneloop.live'));

/** @type {WeakMap<object, TunedPool>} */
const tunedPools = new WeakMap();
/** @type {TunedPool | undefined} */
let tunedPool;

/**
 * Lets tuneloop watch show a Piscina and resize it, and returns the same pool. Without
 * the probe it does nothing. Of several pools, the knobs act on the last.
 *
 *     const pool = tunable(new Piscina({ ...poolOptions, filename }));
 *
 * @template Pool
 * @param {Pool} pool
 * @returns {Pool}
 */
export function tunable(pool) {
  if (!offerToProbe) return pool;
  const piscina = Object(pool);
  if (!Array.isArray(piscina.threads) || !piscina.options) {
    process.emitWarning('tunable takes a Piscina, so the pool knobs cannot act.');
    return pool;
  }
  if (!tunedPools.has(piscina)) {
    tunedPools.set(piscina, new TunedPool(piscina));
    piscina.once('close', () => {
      if (tunedPool === tunedPools.get(piscina)) tunedPool = undefined;
    });
  }
  tunedPool = tunedPools.get(piscina);
  offerToProbe({ knobs, state });
  return pool;
}

/**
 * @param {number} tasksPerWorker
 * @returns {{ loadBalancer?: any }}
 */
function balancerOption(tasksPerWorker) {
  return offerToProbe && tasksPerWorker > 1 ? { loadBalancer: leastBusy } : {};
}

/** @type {(key: string, value: number | string, acts: boolean, set?: Knob['set']) => Knob} */
const knob = (key, value, acts, set) => ({ key, value, acts, set });

/**
 * A scenario writes 0 for no limit, where this module has Infinity.
 * @type {(key: string, value: number, acts: boolean, set: (value: number) => void) => Knob}
 */
const limitKnob = (key, value, acts, set) => knob(key, value === Infinity ? 0 : value, acts, (limit) => set(limit || Infinity));

function knobs() {
  const queues = chunkedGate.used || tunedPool !== undefined;
  return [
    ...(tunedPool ? poolKnobs(tunedPool) : []),
    ...chunkKnobs(),
    ...admitKnobs(),
    limitKnob('priority.aging', agingMs, queues, setters.agingMs),
    ...priorities.map((name, level) => knob(`priority.mix.${name}`, priorityMix[level], queues, (weight) => (priorityMix[level] = weight))),
  ];
}

/** @param {TunedPool} pool */
function poolKnobs(pool) {
  const { minThreads, maxThreads, idleTimeout, concurrentTasksPerWorker } = pool.options;
  const elastic = [knob('pool.min_size', minThreads, false), knob('pool.idle_timeout', Math.min(idleTimeout, 86_400_000), false)];
  return [
    knob('pool.size', Math.ceil(maxThreads), true, (size) => pool.resize(size)),
    knob('pool.queue_limit', pool.limit, true, (limit) => (pool.limit = limit)),
    knob('pool.tasks_per_worker', concurrentTasksPerWorker, false),
    ...(pool.minimum < Infinity ? elastic : []),
  ];
}

function chunkKnobs() {
  const { used } = chunkedGate;
  return [
    knob('loop.chunk_size', chunkSize, used, setters.chunkSize),
    knob('loop.chunk_time', chunkTimeMs, used, setters.chunkTimeMs),
    knob('loop.yield', yieldBy, used, setters.yieldBy),
    knob('loop.queue_limit', chunkedLimit, used, setters.chunkedLimit),
    limitKnob('loop.chunks_per_turn', chunksPerTurn, used, setters.chunksPerTurn),
    limitKnob('loop.concurrency', chunkedGate.places, used, (places) => {
      chunkedGate.places = places;
      chunkedGate.fill();
    }),
  ];
}

function admitKnobs() {
  const loads = [...taskLoads];
  const named = loads.filter(([task]) => typeof task === 'string' && task.length > 0 && [...task].length <= 200);
  return [
    ...named.map(([task, load]) => limitKnob(`task.${task}.concurrency`, load.cap, load.used, (cap) => (load.cap = cap))),
    limitKnob('loop.shed_lag', shedLagMs, loads.some(([, load]) => load.used), (ms) => {
      setters.shedLagMs(ms);
      sampleLagIfNeeded();
    }),
  ];
}

function state() {
  const chunked = chunkedGate.used ? { running: chunkedGate.inside, limit: chunkedLimit, ...chunkedGate.waiting.census() } : undefined;
  return { pool: tunedPool?.state(), chunked, shedding: shedding() };
}

offerToProbe?.({ knobs, state });

export { balancerOption };
