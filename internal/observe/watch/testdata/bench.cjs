// The cheapest servers there are, on which the probe's cost shows most.
const body = { ok: true };
if (process.argv[2] === 'fastify') {
  const app = require('fastify')();
  app.get('/users/:id', async () => body);
  app.listen({ host: '127.0.0.1', port: 0 }).then(console.log);
} else {
  const server = require('node:http').createServer((_, response) => response.end(JSON.stringify(body)));
  server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
}
console.log(process.pid);
