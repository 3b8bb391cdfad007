// Calls to a backend go through a semaphore that is written by hand, on a service too busy for every request to be followed.
const http = require('node:http');
const { backend, cured, serve, spin } = require('../drive.cjs');

const waiting = [];
let free = cured ? 40 : 4;

async function limited(call) {
  if (free > 0) free--;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    return await call();
  } finally {
    if (waiting.length > 0) waiting.shift()();
    else free++;
  }
}

backend(50).then((port) => {
  const agent = new http.Agent({ keepAlive: true });
  const price = () => new Promise((resolve) => http.get({ host: '127.0.0.1', port, agent }, (reply) => reply.resume().on('end', resolve)));
  serve({ '/quote': 70, '/page': 150 }, async (path) => {
    if (path === '/quote') return limited(price);
    await new Promise(setImmediate);
    return spin(1.2);
  }, { seconds: 8 });
});
