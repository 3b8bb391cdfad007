'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { createServer } = require('node:http');
const { test } = require('node:test');

const callbacks = require('../js/callbacks.cjs');
const http = require('../js/http.cjs');
const graphql = require('../js/libraries/graphql.cjs');
const units = require('../js/units.cjs');

test('a request that is followed only from its operation on is still known after it has awaited its body', async (t) => {
  let admitted = 0;
  const admit = () => {
    const isOperation = ++admitted % 2 === 0;
    callbacks.follow(isOperation);
    return isOperation;
  };
  units.start({ admit, release() {}, learn() {} });
  http.start();
  graphql.started();
  const server = createServer(async (request, response) => {
    await once(request.resume(), 'end');
    response.end(String(callbacks.sight() === http.unitOf(request)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    callbacks.follow(false);
    server.close().closeAllConnections();
  });

  const ask = async () => (await fetch(`http://127.0.0.1:${server.address().port}`, { method: 'POST', body: '{"query":"query Inbox { id }"}' })).text();
  await ask();
  assert.equal(await ask(), 'true');
});
