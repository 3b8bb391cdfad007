// A second SIGTERM would end this before it has drained.
const { fork } = require('node:child_process');
if (process.argv[2] === 'forwards') {
  const child = fork(__filename).on('exit', (status) => process.exit(status ?? 1));
  process.on('SIGTERM', () => setTimeout(() => child.kill(), 100));
} else {
  process.once('SIGTERM', () => setTimeout(() => (console.log('drained'), process.exit(0)), 1500));
  import('./server.mjs');
}
