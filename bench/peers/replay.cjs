// Tries one setting the slow way, by replaying its traffic: replay.cjs PLAN.json.
// It prints how many seconds that took.
'use strict';

const { readFileSync } = require('node:fs');
const { setImmediate: yieldToLoop, setTimeout: sleep } = require('node:timers/promises');
const { Piscina } = require('piscina');
const { spin } = require('./work.cjs');

/** @typedef {{ at: number, cpu: number, wait: number, chunks: number, pooled: boolean }} Request in milliseconds */
/** @type {{ workers: number, queueLimit: number, requests: Request[] }} */
const plan = JSON.parse(readFileSync(process.argv[2], 'utf8'));

const pool = new Piscina({
  filename: require.resolve('./work.cjs'),
  name: 'serve',
  minThreads: plan.workers,
  maxThreads: plan.workers,
});

/** @param {Request} request */
async function handle(request) {
  if (request.pooled) {
    if (pool.queueSize < plan.queueLimit) await pool.run(request);
    return;
  }
  for (let chunk = 0; chunk < request.chunks; chunk++) {
    if (chunk > 0) await yieldToLoop();
    spin(request.cpu / request.chunks);
  }
  if (request.wait > 0) await sleep(request.wait);
}

async function main() {
  const start = performance.now();
  const answers = [];
  for (const request of plan.requests) {
    const early = start + request.at - performance.now();
    if (early > 0) await sleep(early);
    answers.push(handle(request));
  }
  await Promise.all(answers);
  console.log((performance.now() - start) / 1000);
  await pool.destroy();
}

main();
