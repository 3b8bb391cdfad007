// Serves itself three requests over HTTP/2, and hangs up on the last.
const { once } = require('node:events');
const http2 = require('node:http2');

let hangUp;

async function serve() {
  if (process.argv[2] === 'fastify') {
    const app = require('fastify')({ http2: true });
    app.get('/users/:id', async (request, reply) => reply.code(request.params.id === '2' ? 503 : 200).send());
    app.get('/never', () => void hangUp());
    return app.listen({ host: '127.0.0.1', port: 0 });
  }
  const server = http2.createServer().on('stream', (stream, { ':path': path }) => {
    if (path === '/never') hangUp();
    else stream.respond({ ':status': path === '/users/2' ? 503 : 200 }, { endStream: true });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

serve().then(async (url) => {
  const client = http2.connect(url);
  for (const path of ['/users/1?token=secret', '/users/2']) await once(client.request({ ':path': path }).resume(), 'close');
  const never = client.request({ ':path': '/never' });
  hangUp = () => never.close(http2.constants.NGHTTP2_CANCEL);
});
