// Empty tasks a second through Piscina: pool.cjs WORKERS TASKS_PER_WORKER OPEN SECONDS.
'use strict';

const { setTimeout: sleep } = require('node:timers/promises');
const { Piscina } = require('piscina');

const [workers, tasksPerWorker, open, seconds] = process.argv.slice(2).map(Number);
const warmUp = 500;

async function main() {
  const pool = new Piscina({
    filename: require.resolve('./work.cjs'),
    name: 'nothing',
    minThreads: workers,
    maxThreads: workers,
    concurrentTasksPerWorker: tasksPerWorker,
    recordTiming: false,
  });
  let done = 0;
  let going = true;
  const clients = Array.from({ length: open }, async () => {
    for (; going; done++) await pool.run(null);
  });
  await sleep(warmUp);
  const [before, start] = [done, performance.now()];
  await sleep(seconds * 1000);
  console.log((done - before) / ((performance.now() - start) / 1000));
  going = false;
  await Promise.all(clients);
  await pool.destroy();
}

main();
