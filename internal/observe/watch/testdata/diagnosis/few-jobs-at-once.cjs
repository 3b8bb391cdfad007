// Jobs that only wait come faster than a worker that takes one at a time can do them.
const { setTimeout: sleep } = require('node:timers/promises');
const { Queue, Worker } = require('bullmq');
const { cured, serve } = require('../drive.cjs');

const options = { connection: { host: '127.0.0.1', port: Number(process.env.REDIS_PORT) }, prefix: `test${process.pid}` };
const queue = new Queue('render', options);
new Worker('render', () => sleep(40), { ...options, concurrency: cured ? 10 : 1 });
serve({ '/invoice/:id': 30 }, async () => (await queue.add('pdf', {})).id);
