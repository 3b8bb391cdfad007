// A preload of the user's, which tells what the server has been given.
if (process.argv[1].endsWith('server.mjs') && !process.execArgv.includes('--watch')) {
  setImmediate(() => {
    const inForce = require('node:v8').getHeapStatistics().heap_size_limit < 400e6;
    const visible = process.execArgv.join().includes('tuneloop');
    console.log(`own options: ${process.env.NODE_OPTIONS}; in force: ${inForce}; probe in arguments: ${visible}\n`);
  });
}
