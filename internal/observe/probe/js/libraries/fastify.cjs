// Fastify 4 and 5: routes.
'use strict';

const { channel } = require('node:diagnostics_channel');

const { guard, hook } = require('../guard.cjs');
const { unitOf } = require('../http.cjs');
const { route, routes } = require('../units.cjs');

const created = channel('fastify.initialization');

const name = hook((request) => {
  const pattern = request.routeOptions?.url;
  if (typeof pattern === 'string') route(unitOf(request.raw), routes.matched, ` ${pattern}`);
  else route(unitOf(request.raw), routes.unmatched, '');
});

/** @type {(request: unknown, reply: unknown, done: () => void) => void} */
function nameRequest(request, _reply, done) {
  name(request);
  done();
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'Fastify',
  // This hook comes first, so it also names a request that another hook answers.
  started: () => created.subscribe(guard(({ fastify }) => fastify?.addHook?.('onRequest', nameRequest))),
};
