// Fastify 4 and 5: routes.
'use strict';

const { guard, hook } = require('../guard.cjs');
const { latestRequest, unitOf } = require('../http.cjs');
const { route, routes } = require('../units.cjs');
const { after, subscribe } = require('../wrap.cjs');

let hasSeenOneMade = false;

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

/** This hook comes first, so it also names a request that another hook answers. */
const addHook = guard(({ fastify }) => {
  hasSeenOneMade = true;
  fastify?.addHook?.('onRequest', nameRequest);
});

/**
 * One that was made before the probe came takes no more hooks, so its router is asked.
 * @param {unknown} _router
 * @param {unknown} _args
 * @param {any} found
 */
function nameFound(_router, _args, found) {
  const pattern = found?.store?.config?.url;
  const unit = hasSeenOneMade ? undefined : unitOf(latestRequest());
  if (unit && !unit.isRouted && typeof pattern === 'string') route(unit, routes.matched, ` ${pattern}`);
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'Fastify',
  file: /[\\/]find-my-way[\\/]index\.js$/,
  loaded: (Router) => after(Router.prototype, 'find', nameFound),
  started: () => subscribe('fastify.initialization', addHook),
};
