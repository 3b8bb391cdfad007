// Express 4 and 5: routes. Express forgets a mount's pattern, and forgets the mount itself once an
// error or next() has left its router. So both are noted as a request enters each layer.
'use strict';

const { hook } = require('../guard.cjs');
const { onUnrouted, pathOf, unitOf } = require('../http.cjs');
const { route, routes } = require('../units.cjs');
const { around } = require('../wrap.cjs');

/**
 * The part of a path that routers have matched so far.
 * @typedef {object} Mount
 * @property {string} base as it is in the URL
 * @property {string} path the start of that, for which no pattern is known
 * @property {string} pattern for the rest
 * @property {Record<string, unknown>} params
 */

/** @type {Mount} */
const root = { base: '', path: '', pattern: '', params: {} };

/** @typedef {{ mount: Mount, hasRoute: boolean }} Progress a unit's routing */

/** @param {string} path */
const segments = (path) => path.split('/').filter(Boolean);

/** @param {any} layer the prototype of Express's Layer */
function hookLayers(layer) {
  return around(layer, layer?.handle_request ? 'handle_request' : 'handleRequest', (handle, self, args) => {
    // Most layers are middleware that leaves the route as it was.
    const unit = unitOf(args[0]);
    const known = /** @type {Progress | undefined} */ (unit?.routing);
    if (unit && (!known || self.route || args[0].baseUrl !== known.mount.base)) args[2] = enterLayer(self, unit, args[0], args[2]) ?? args[2];
    return Reflect.apply(handle, self, args);
  });
}

/** It returns a stand-in for next, if that must also leave a mount. */
const enterLayer = hook((layer, unit, request, /** @type {Function} */ next) => {
  /** @type {Progress | undefined} */
  let known = unit.routing;
  if (!known) {
    known = { mount: root, hasRoute: false };
    unit.routing = known;
    if (!layer.route) enterMount(unit, known, root);
  }
  const outer = known.mount;
  const base = String(request.baseUrl ?? '');
  if (layer.route) {
    known.hasRoute = true;
    nameRoute(unit, base === outer.base ? outer : unknownMount(base), layer.route.path, request);
    return undefined;
  }
  if (base === outer.base) return undefined;
  const hasPattern = base.startsWith(outer.base) && !matchesByRegExp(layer);
  enterMount(unit, known, hasPattern ? newMount(outer, base, request.params) : unknownMount(base));
  const entered = known;
  return (/** @type {unknown} */ error) => {
    enterMount(unit, entered, outer);
    return next(error);
  };
});

/**
 * @param {import('../units.cjs').Unit} unit
 * @param {Progress} known
 * @param {Mount} mount
 */
function enterMount(unit, known, mount) {
  known.mount = mount;
  if (!known.hasRoute) route(unit, routes.unmatched, mount.path === '' ? mount.pattern : '', mount === root ? 0 : segments(mount.base).length);
}

/**
 * @param {import('../units.cjs').Unit} unit
 * @param {Mount} mount
 * @param {unknown} patterns the route's
 * @param {{ path: string }} request
 */
function nameRoute(unit, mount, patterns, request) {
  const pattern = Array.isArray(patterns) ? patterns.find((each) => fits(each, request.path)) : patterns;
  if (typeof pattern === 'string') route(unit, routes.matched, `${mount.path} ${mount.pattern}${pattern}`);
  else route(unit, routes.byUrl, '');
}

/** @type {(base: string) => Mount} */
const unknownMount = (base) => ({ ...root, base, path: pathOf(base).replaceAll(' ', '+') });

/**
 * Whether a mount may match values that are not among its parameters. Express 5 keeps such a
 * pattern in a closure, and Express 4 ends those that it makes of strings all alike.
 * @param {any} layer
 */
function matchesByRegExp({ matchers, regexp }) {
  if (matchers) return matchers.some((/** @type {Function} */ matcher) => matcher.name === 'regexpMatcher');
  return !regexp?.source.endsWith('(?=\\/|$)');
}

/**
 * Puts each new parameter's name in place of its value.
 * @param {Mount} outer
 * @param {string} base
 * @param {Mount['params']} params
 * @returns {Mount}
 */
function newMount(outer, base, params) {
  const parts = base.slice(outer.base.length).split('/').map(unescapePart);
  for (const [name, value] of Object.entries(params ?? {}).reverse()) {
    if (!value) continue;
    const isInherited = value === outer.params[name];
    if (typeof value !== 'string' && isInherited) continue;
    if (typeof value !== 'string') return unknownMount(base); // a wildcard's segments
    const literal = parts.map((part) => (part.startsWith(':') ? '' : part));
    const i = literal.includes(value) ? literal.lastIndexOf(value) : literal.findIndex((part) => part.includes(value));
    if (i < 0 && isInherited) continue;
    if (i < 0) return unknownMount(base);
    parts[i] = parts[i].replace(value, `:${name}`);
  }
  return { base, path: outer.path, pattern: outer.pattern + parts.join('/'), params };
}

/** @param {string} part */
const unescapePart = (part) => (part.includes('%') ? require('node:querystring').unescape(part) : part);

/**
 * Whether one of a route's several patterns is the one that matched.
 * @param {unknown} pattern
 * @param {string} path
 */
function fits(pattern, path) {
  if (typeof pattern !== 'string') return false;
  const wanted = segments(pattern);
  const given = segments(path);
  return wanted.length === given.length && wanted.every((part, i) => part.includes(':') || part === given[i]);
}

/**
 * Any other is found by its first request.
 * @param {any} request
 */
function findBundled(request) {
  const layer = request.route?.stack?.[0];
  if (!layer) return;
  hookLayers(Object.getPrototypeOf(layer));
  if (typeof request.route.path === 'string') route(unitOf(request), routes.mounted, request.route.path);
}

/**
 * An Express that is bundled is usually its server's own listener.
 * @param {import('node:net').Server} server
 */
function findInServer(server) {
  const [app] = /** @type {any[]} */ (server.listeners('request'));
  const layer = typeof app?.handle === 'function' ? (app.lazyrouter ? app._router : app.router)?.stack?.[0] : undefined;
  if (layer) hookLayers(Object.getPrototypeOf(layer));
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'Express',
  file: /[\\/](lib[\\/]router|router[\\/]lib)[\\/]layer\.js$/,
  loaded: (Layer) => hookLayers(Layer.prototype),
  listening: findInServer,
  started: () => onUnrouted(findBundled),
};
