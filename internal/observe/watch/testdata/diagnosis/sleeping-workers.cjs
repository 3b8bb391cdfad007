// Two workers mostly wait, so more of them help however few the cores are.
const { setTimeout: sleep } = require('node:timers/promises');
const { isMainThread } = require('node:worker_threads');
const Piscina = require('piscina');
const { cured, serve } = require('../drive.cjs');

module.exports = () => sleep(75, 'ok');

if (isMainThread) {
  const threads = cured ? 6 : 2;
  const pool = new Piscina({ filename: __filename, minThreads: threads, maxThreads: threads });
  const render = () => pool.run();
  serve({ '/pdf': 22 }, render, { seconds: 7 });
}
