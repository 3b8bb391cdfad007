require('node:worker_threads').Worker = function () {
  throw new Error('no threads');
};
