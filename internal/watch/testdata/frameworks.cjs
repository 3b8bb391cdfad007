function product(slug) {
  if (slug === 'broken') throw new Error('broken');
  return slug;
}

if (process.argv[2] === 'fastify') {
  const app = require('fastify')();
  app.register(async (shop) => shop.get('/products/:slug', async (request) => product(request.params.slug)), { prefix: '/shop' });
  app.listen({ host: '127.0.0.1', port: 0 }).then(console.log);
} else {
  const express = require('express');
  const shop = express.Router().get('/products/:slug', (request, response) => response.send(product(request.params.slug)));
  const app = express().use('/shop', shop).use((_error, _request, response, _next) => response.sendStatus(500));
  const server = app.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
}
