// A worker thread that computes for more than half of its time.
const { Worker, isMainThread } = require('node:worker_threads');

function burn() {
  for (const end = Date.now() + 30; Date.now() < end; );
}

if (isMainThread) new Worker(__filename);
else setInterval(() => burn(), 50);
