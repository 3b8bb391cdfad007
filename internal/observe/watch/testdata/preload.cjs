globalThis.preloaded = true;
if (!require('node:worker_threads').isMainThread) console.log("preloaded in the probe's thread");
