// Bottleneck 2. It runs each task from a timer that another's end has set, so the task must be given back to its unit.
'use strict';

const callbacks = require('../callbacks.cjs');
const { hook } = require('../guard.cjs');
const queues = require('../queues.cjs');
const sites = require('../sites.cjs');
const { around } = require('../wrap.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const kind = {
  name: 'bottleneck',
  size: (limiter) => limiter._store.storeOptions.maxConcurrent,
  resize: (limiter, size) => limiter.updateSettings({ maxConcurrent: size }),
};

/** One that also limits a rate, or is shared through Redis, has waits that no slot explains. */
const ask = hook((limiter) => {
  const { maxConcurrent, minTime, reservoir } = limiter._store.storeOptions;
  const isQueue = maxConcurrent > 0 && !minTime && reservoir === null && limiter.datastore === 'local';
  return isQueue ? queues.ask(limiter, kind) : undefined;
});
const findAsker = hook(() => ({ owner: callbacks.sight(), origin: sites.note() }));
const [grant, end] = [hook(queues.grant), hook(queues.end)];

/** @type {Parameters<typeof around>[2]} */
function schedule(method, limiter, args) {
  const at = args.findIndex((arg) => typeof arg === 'function'); // options may come first
  const task = args[at];
  const lease = task && ask(limiter);
  const asker = task && (lease ?? findAsker());
  if (!asker) return Reflect.apply(method, limiter, args);
  args[at] = queues.inNameOf(asker, (/** @type {unknown[]} */ ...given) => {
    if (lease) grant(lease, lease, undefined);
    return task(...given);
  });
  // This promise takes the other's place, so a rejection that nobody handles is still reported.
  return /** @type {Promise<unknown>} */ (Reflect.apply(method, limiter, args)).finally(() => lease && end(lease));
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'Bottleneck',
  file: /[\\/]bottleneck[\\/](lib[\\/]Bottleneck|light)\.js$/,
  loaded: (Bottleneck) => around(Bottleneck.prototype, 'schedule', schedule),
};
