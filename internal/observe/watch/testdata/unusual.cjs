// Serves itself two requests, with something unusual done between them, on SIGUSR2.
const assert = require('node:assert');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

const server = http.createServer((_, response) => response.end());

const oddities = {
  fakeTimers() {
    for (const owner of [globalThis, require('node:timers')]) owner.setTimeout = owner.setInterval = assert.fail;
    Date.now = () => 0;
  },
  async noDescriptors() {
    const open = [];
    assert.throws(() => {
      for (;;) open.push(fs.openSync(__filename));
    }, /EMFILE/);
    await sleep(300);
    open.forEach((fd) => fs.closeSync(fd));
  },
  oddRequests() {
    server.prependListener('request', (request) => Object.assign(request, { url: null, method: 7, route: { path: /x/ }, baseUrl: {} }));
  },
  preloadedOnce: () => assert(globalThis.preloaded),
};

async function get() {
  const [response] = await once(http.get({ host: '127.0.0.1', port: server.address().port, agent: false }), 'response');
  await once(response.resume(), 'end');
  await sleep(300);
}

server.listen(0, '127.0.0.1', async () => {
  await Promise.all([once(process, 'SIGUSR2'), get()]);
  await oddities[process.argv[2]]?.();
  await get();
  server.close();
  console.log('done');
});
