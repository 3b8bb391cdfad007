// Prints all that a program can see of how it was started.
const fs = require('node:fs');

function flagsOf(fd) {
  const info = `/proc/self/fdinfo/${fd}`;
  return fs.existsSync(info) && fs.readFileSync(info, 'utf8').match(/flags:\s*(\d+)/)[1];
}

const workers = [];
process.on('worker', (worker) => workers.push(worker.threadId));
setTimeout(() => {
  const { env, argv, execArgv, title } = process;
  const resources = process.getActiveResourcesInfo();
  const seen = { flags: [0, 1, 2].map(flagsOf), env: Object.entries(env).sort(), argv, execArgv, title, workers, resources, globals: Object.keys(globalThis) };
  fs.writeSync(1, JSON.stringify(seen, null, 1) + '\n');
}, 200);
