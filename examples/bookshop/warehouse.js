// Stands in for another team's service, in a process of its own. Stock takes 30 ms to look up, and a price 3 ms.
'use strict';

const { fork } = require('node:child_process');
const { once } = require('node:events');
const net = require('node:net');

/** @returns {Promise<number>} its port */
exports.startWarehouse = async () => (await once(fork(__filename, { execArgv: [], env: {} }), 'message'))[0];

if (require.main === module) {
  const server = net.createServer({ noDelay: true }, (socket) => {
    const answer = () => socket.write('HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}');
    socket.on('error', () => {}).on('data', (request) => setTimeout(answer, request.includes('/stock/') ? 30 : 3));
  });
  server.listen(0, '127.0.0.1', () => process.send?.(Object(server.address()).port));
  process.on('disconnect', () => process.exit());
}
