// Sleeps for a second, is busy for half of the next, and prints what it reads of its loop in each.
const { eventLoopUtilization } = require('node:perf_hooks').performance;
const { spin } = require('../drive.cjs');

setTimeout(() => {
  const first = eventLoopUtilization();
  setTimeout(() => {
    const second = eventLoopUtilization();
    spin(500);
    setTimeout(() => console.log('asleep for', eventLoopUtilization(second, first).idle | 0, 'busy for', eventLoopUtilization(second).active | 0), 500);
  }, 1000);
}, 200);
