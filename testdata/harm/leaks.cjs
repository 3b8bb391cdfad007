// Is given made-up secrets in every way that a service may be, and holds the loop over some.
// Each secret begins with "hush", and reads as a word, so that its shape gives nothing away.
const { once } = require('node:events');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

function spin(ms, token = 'hushsource') {
  for (const end = performance.now() + ms; performance.now() < end; ) new RegExp(`(a+)+${token}`).test('a'.repeat(16));
}

function withExpress(express) {
  const app = express();
  const refuse = (_request, response) => response.sendStatus(401);
  const answer = (_request, response) => response.end();
  app.use('/files', refuse);
  app.use(/^\/regexp\/\w+/, refuse);
  app.use('/teams/:team', express.Router().get('/people', answer));
  app.get('/invite/:code', (_request, response) => (spin(700), response.end()));
  app.use('/slow', (_request, response) => (spin(400), response.end()));
  if (express === require('express4')) {
    app.get('/:lang?/about', answer).get('/:lang?/checkout', answer);
    app.use('/any/*', refuse);
  } else {
    app.use('/any/*rest', refuse);
  }
  return app;
}

function withNoRouter(request, response) {
  if (request.url.includes('held')) spin(400);
  response.writeHead(request.url.startsWith('/lost') ? 404 : 200).end();
}

async function visit(handler, paths) {
  const server = http.createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  for (const path of paths) {
    const headers = { authorization: 'Bearer hushheader', cookie: 'id=hushcookie' };
    await (await fetch(`http://127.0.0.1:${server.address().port}${path}`, { headers })).text();
  }
  await fetch(`http://127.0.0.1:${server.address().port}/form?key=hushquery`, { method: 'POST', body: 'hushbody' });
}

async function main() {
  console.log(['hushoutput', ...Array.from({ length: 60 }, (_, line) => `line ${line}`), `${' '.repeat(500)}hushmargin`].join('\n'));
  const routed = ['/files/hushfile', '/regexp/hushone', '/teams/hushteam/people', '/invite/hushcode', '/slow/hushslow', '/any/hushup/hushdown', '/hushlost/a'];
  await visit(withExpress(require('express4')), [...routed, '/en/about', '/en/checkout']);
  await visit(withExpress(require('express')), routed);
  const varying = ['held', 'apple', 'pear', 'plum'].map((word) => `/reset/hush${word}`);
  await visit(withNoRouter, [...varying, '/lost/hushlost', '/cart;id=hushsession']);
  await import('data:text/javascript,for (const end = Date.now() + 200; Date.now() < end; ); "hushsource"');
  await sleep(1200);
  process.exit();
}
main();
