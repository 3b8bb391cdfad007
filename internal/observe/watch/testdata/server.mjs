import { createServer } from 'node:http';
import { constants } from 'node:os';
import { inspect } from 'node:util';
import { setTimeout as sleep } from 'node:timers/promises';

const server = createServer(async (request, response) => {
  const { pathname, searchParams: query } = new URL(request.url, 'http://localhost');
  if (pathname.startsWith('/freeze')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  if (pathname === '/never') return;
  if (pathname === '/inspect') console.log('inspected', inspect([Promise.resolve(1), setImmediate(() => {})], { showHidden: true }), 'to the end');
  if (query.has('wait')) await sleep(Number(query.get('wait')));
  for (const end = performance.now() + Number(query.get('work')); performance.now() < end; );
  response.writeHead(Number(query.get('is') ?? 200)).end();
});

if (process.env.TRAP) {
  for (const signal of ['SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2', 'SIGINT', 'SIGTERM']) {
    process.on(signal, async () => {
      console.log('caught', constants.signals[signal]);
      if (signal !== 'SIGINT' && signal !== 'SIGTERM') return;
      await sleep(300);
      console.error('shut down in good order');
      process.exit(5);
    });
  }
}

server.listen(0, '127.0.0.1', () => console.log(`server ${process.pid} http://127.0.0.1:${server.address().port}`));
