// What the cases share: a server on a loopback port, a seeded client in a process of its
// own, and a slow backend. The client prints what it saw to stderr, as "client JSON".
const { fork } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');

const start = (...args) => fork(__filename, args.map((arg) => JSON.stringify(arg)), { execArgv: [] });

exports.cured = process.env.CURED === '1';

exports.spin = (ms) => {
  for (const end = performance.now() + ms; performance.now() < end; );
};

/** mix gives each path's requests a second. options: seconds, newConnections, giveUpMs, uploadBytes. */
exports.serve = (mix, handle, options = {}) => {
  const server = http.createServer(async (request, response) => {
    try {
      response.end(request.url === '/health' ? 'ok' : await handle(request.url, request));
    } catch {
      response.writeHead(500).end();
    }
  });
  server.listen(0, '127.0.0.1', () => start('client', server.address().port, mix, options).on('exit', () => process.exit()));
};

/** Resolves to the port of a backend that answers after ms, unless the query is ?hang, and takes connectMs over a new connection. */
exports.backend = async (ms, connectMs = 0) => (await once(start('backend', ms, connectMs), 'message'))[0];

function backend(ms, connectMs) {
  process.on('disconnect', () => process.exit());
  const answer = (socket, request) => {
    if (/\?hang /.test(request)) return;
    const closing = /connection: close/i.test(request);
    socket[closing ? 'end' : 'write'](`HTTP/1.1 200 OK\r\nContent-Length: 2\r\n${closing ? 'Connection: close\r\n' : ''}\r\nok`);
  };
  const accept = (socket) => socket.on('error', () => {}).on('data', (request) => setTimeout(answer, ms, socket, request)).resume();
  const server = net.createServer({ pauseOnConnect: true, noDelay: true }, (socket) => setTimeout(accept, connectMs, socket));
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
}

async function client(port, mix, { seconds = 5, newConnections, giveUpMs, uploadBytes }) {
  let seed = 7;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const agent = new http.Agent({ keepAlive: !newConnections });
  const body = uploadBytes && Buffer.alloc(uploadBytes, 7);
  const send = (path) => new Promise((resolve) => {
    const upload = path === '/health' ? undefined : body;
    const options = { host: '127.0.0.1', port, path, agent, method: upload ? 'POST' : 'GET', signal: giveUpMs && AbortSignal.timeout(giveUpMs) };
    http.request(options, (r) => r.resume().on('end', () => resolve(r.statusCode < 400))).on('error', () => resolve(false)).end(upload);
  });

  const zero = performance.now() + 100;
  const routes = Object.entries(mix).map(([route, rate]) => {
    const took = [];
    const sent = [];
    for (let at = 0; (at -= (1000 * Math.log(random())) / rate) < 1000 * seconds; ) {
      const path = route.replace(':id', 1 + Math.floor(random() * 99999));
      sent.push(sleep(zero + at - performance.now()).then(async () => {
        const began = performance.now();
        if (await send(path)) took.push(performance.now() - began);
      }));
    }
    return { route, took, sent };
  });
  await Promise.race([Promise.all(routes.flatMap(({ sent }) => sent)), sleep(1000 * seconds + 3000)]);

  const figures = ({ route, took, sent }) => {
    const at = (share) => Math.round(10 * took.sort((a, b) => a - b)[Math.ceil(share * took.length) - 1]) / 10;
    return [route, { sent: sent.length, missed: sent.length - took.length, mean: took.reduce((sum, ms) => sum + ms / took.length, 0), p50: at(0.5), p99: at(0.99) }];
  };
  process.stderr.write(`client ${JSON.stringify(Object.fromEntries(routes.map(figures)))}\n`, () => process.exit());
}

if (require.main === module) {
  const [role, ...args] = process.argv.slice(2).map((arg) => JSON.parse(arg));
  ({ client, backend })[role](...args);
}
