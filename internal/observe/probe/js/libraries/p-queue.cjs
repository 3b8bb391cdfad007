// p-queue 6 to 10. From 7 it is an ES module, which is found once a call is made through it.
'use strict';

const { hook } = require('../guard.cjs');
const queues = require('../queues.cjs');
const { around } = require('../wrap.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const kind = {
  name: 'p_queue',
  size: (queue) => queue.concurrency,
  resize: (queue, size) => (queue.concurrency = size),
};

const [ask, grant, end] = [hook(queues.ask), hook(queues.grant), hook(queues.end)];

/** @type {Parameters<typeof around>[2]} */
function add(method, queue, [task, ...rest]) {
  const lease = typeof task === 'function' && Number.isFinite(queue.concurrency) ? ask(queue, kind) : undefined;
  if (!lease) return Reflect.apply(method, queue, [task, ...rest]);
  const granted = queues.inNameOf(lease, (/** @type {unknown[]} */ ...args) => {
    grant(lease, lease, undefined);
    return task(...args);
  });
  // This promise takes the other's place, so a rejection that nobody handles is still reported.
  return /** @type {Promise<unknown>} */ (Reflect.apply(method, queue, [granted, ...rest])).finally(() => end(lease));
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'p-queue',
  file: /[\\/]p-queue[\\/]dist[\\/]index\.js$/,
  modules: { 'p-queue': 'dist/index.js' },
  loaded: (exports) => around(exports.default?.prototype, 'add', add),
};
