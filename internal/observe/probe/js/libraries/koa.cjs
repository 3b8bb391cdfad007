// Koa 2 and 3: routes. Its router leaves the pattern on the context.
'use strict';

const { onUnrouted, unitOf } = require('../http.cjs');
const { newMark } = require('../marks.cjs');
const { route, routes } = require('../units.cjs');
const { after } = require('../wrap.cjs');

/** @type {ReturnType<typeof newMark<any>>} by Node's request */
const contexts = newMark();
let hasRouter = false;

/**
 * @param {unknown} _application
 * @param {any[]} args of createContext
 * @param {object} context
 */
function begin(_application, [request], context) {
  contexts.set(request, context);
  if (hasRouter) route(unitOf(request), routes.unmatched, '');
}

/** @param {object} request */
function name(request) {
  const { matched, _matchedRoute: pattern } = contexts.get(request) ?? {};
  hasRouter ||= Array.isArray(matched);
  if (typeof pattern === 'string') route(unitOf(request), routes.mounted, pattern);
  else if (pattern) route(unitOf(request), routes.byUrl, '');
  else if (Array.isArray(matched)) route(unitOf(request), routes.unmatched, '');
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'Koa',
  file: /[\\/]koa[\\/]lib[\\/]application\.js$/,
  loaded: (Koa) => after(Koa.prototype, 'createContext', begin),
  started: () => onUnrouted(name),
};
