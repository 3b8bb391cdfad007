// The least that answers /health. It prints where it listens.
'use strict';

const { createServer } = require('node:http');

const body = Buffer.from('{"ok":true}');
const headers = { 'Content-Type': 'application/json', 'Content-Length': body.length };

const server = createServer((request, response) => {
  if (request.url === '/health') response.writeHead(200, headers).end(body);
  else response.writeHead(404).end();
});
server.listen(0, '127.0.0.1', () => {
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.error(`listening on http://127.0.0.1:${port}`);
});
