// Bottleneck 2. It runs each task from a timer that another's end has set, so the task must be given back to its unit.
'use strict';

const callbacks = require('../callbacks.cjs');
const { hook } = require('../guard.cjs');
const queues = require('../queues.cjs');
const sites = require('../sites.cjs');
const { before } = require('../wrap.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const kind = {
  name: 'bottleneck',
  most: 4, // a Group makes one for each key
  size: (limiter) => limiter._store.storeOptions.maxConcurrent,
  resize: (limiter, size) => limiter.updateSettings({ maxConcurrent: size }),
};

/**
 * Reports whether a task waits for one slot and nothing else, and is sure to run.
 * @param {any} limiter
 * @param {any} options the task's, or else the task
 */
function isPlainQueue(limiter, options) {
  const { maxConcurrent, minTime, reservoir, highWater } = limiter._store.storeOptions;
  const hasOtherLimits = minTime > 0 || reservoir !== null || highWater !== null || limiter.datastore !== 'local';
  return maxConcurrent > 0 && !hasOtherLimits && (options.weight ?? 1) === 1;
}

const [grant, end] = [hook(queues.grant), hook(queues.end)];

/**
 * @param {any} limiter
 * @param {any[]} args of its schedule, in which the task is replaced
 */
function schedule(limiter, args) {
  const at = args.findIndex((arg) => typeof arg === 'function');
  if (at < 0) return;
  const task = args[at];
  const lease = isPlainQueue(limiter, args[0]) ? queues.ask(limiter, kind) : undefined;
  args[at] = queues.inNameOf(lease ?? { owner: callbacks.sight(), origin: sites.note() }, lease ? holding(lease, task) : task);
}

/**
 * @param {import('../queues.cjs').Lease} lease
 * @param {Function} task
 */
function holding(lease, task) {
  return async (/** @type {unknown[]} */ ...args) => {
    grant(lease, lease, undefined);
    try {
      return await task(...args);
    } finally {
      end(lease);
    }
  };
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'Bottleneck',
  file: /[\\/]bottleneck[\\/](lib[\\/]Bottleneck|light)\.js$/,
  loaded: (Bottleneck) => before(Bottleneck.prototype, 'schedule', schedule),
};
