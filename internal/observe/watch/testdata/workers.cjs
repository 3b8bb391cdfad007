// One worker computes. The other sleeps as an idle Piscina worker does.
const { Worker, isMainThread, workerData } = require('node:worker_threads');
if (isMainThread) for (const workerData of ['computes', 'sleeps']) new Worker(__filename, { workerData });
else if (workerData === 'computes') for (;;);
else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
