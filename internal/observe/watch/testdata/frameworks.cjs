// Serves the same routes with the framework that is named.
const { join } = require('node:path');

const host = '127.0.0.1';
const announce = (port) => console.log(`http://${host}:${port}`);
const listen = (app) => app.listen(0, host, function () { announce(this.address().port); });

function product(slug) {
  if (slug === 'broken') throw new Error('broken');
  return slug;
}

function hono({ Hono }) {
  const shop = new Hono().get('/products/:slug', (c) => c.text(product(c.req.param('slug'))));
  const app = new Hono().use((_, next) => next()).use((c, next) => (c.req.query('limited') ? c.text('', 429) : next()));
  app.route('/shops/:shop', shop).onError((_, c) => c.text('', 500));
  require('@hono/node-server').serve({ fetch: app.fetch, hostname: host, port: 0 }, ({ port }) => announce(port));
}

({
  express() {
    const express = require('express');
    const limit = (request, response, next) => (request.query.limited ? response.sendStatus(429) : next());
    const shop = express.Router().get('/products/:slug', limit, (request, response) => response.send(product(request.params.slug)));
    listen(express().use('/shops/:shop', shop).use((_error, _request, response, _next) => response.sendStatus(500)));
  },
  fastify() {
    const app = require('fastify')();
    app.addHook('onRequest', async (request, reply) => request.query.limited && reply.code(429).send());
    app.register(async (shop) => shop.get('/products/:slug', async (request) => product(request.params.slug)), { prefix: '/shops/:shop' });
    app.listen({ host, port: 0 }).then(console.log);
  },
  koa() {
    const [Koa, { Router }] = [require('koa'), require('@koa/router')];
    const shop = new Router().get('/products/:slug', (c) => (c.query.limited ? c.throw(429) : (c.body = product(c.params.slug))));
    listen(new Koa().on('error', () => {}).use(new Router().use('/shops/:shop', shop.routes()).routes()));
  },
  hono: () => hono(require('hono')),
  honoAsModule: () => import(join(process.env.NODE_PATH, 'hono/dist/index.js')).then(hono),
})[process.argv[2]]();
