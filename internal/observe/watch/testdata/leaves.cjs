// On SIGUSR2 this exits, and leaves a detached server and a child that ignores SIGTERM.
const { spawn } = require('node:child_process');
process.on('SIGUSR2', () => process.exit());
const stubborn = spawn('sh', ['-c', 'trap "" TERM; echo stubborn $$; exec sleep 600']);
stubborn.stdout.once('data', (line) => {
  process.stdout.write(line);
  spawn(process.execPath, ['server.mjs'], { detached: true, stdio: 'inherit' });
});
