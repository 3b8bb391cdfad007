// Starts processes and threads in each of the ways that the probe rewrites.
const assert = require('node:assert');
const { execFile, execFileSync, spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const { promisify } = require('node:util');
const { SHARE_ENV, Worker } = require('node:worker_threads');

(async () => {
  const env = Object.assign(Object.create({ inherited: 'x' }), { PATH: process.env.PATH, equals: 'a=b\nc', empty: '' });
  const script = 'const { inherited, equals, empty, NODE_OPTIONS } = process.env; JSON.stringify([inherited, equals, empty, NODE_OPTIONS])';
  const want = ['x', 'a=b\nc', '', null];
  assert.deepEqual(JSON.parse((await promisify(execFile)('node', ['-p', script], { env })).stdout), want);
  assert.deepEqual(JSON.parse(execFileSync('node', ['-p', script], { env })), want);
  assert.equal(spawnSync('cat', { input: 'in', encoding: 'utf8' }).stdout, 'in');
  assert.equal(spawnSync('cat', null, { input: 'in', encoding: 'utf8' }).stdout, 'in');
  assert.equal(spawnSync('true').status, 0);
  assert.throws(() => spawnSync(7), { code: 'ERR_INVALID_ARG_TYPE' });
  assert.equal((await once(spawn('no-such-program'), 'error'))[0].code, 'ENOENT');

  class Thread extends Worker {}
  const tell = 'require("node:worker_threads").parentPort.postMessage([process.env.NODE_OPTIONS, Object.keys(require.cache).some((f) => f.endsWith("probe.cjs"))])';
  for (const options of [{}, { execArgv: [] }, { env: { a: 'b' } }, { env: SHARE_ENV }]) {
    const thread = new Thread(tell, { eval: true, ...options });
    assert(thread instanceof Thread);
    assert.deepEqual(await once(thread, 'message'), [[undefined, true]]);
  }
  console.log('done');
})();
