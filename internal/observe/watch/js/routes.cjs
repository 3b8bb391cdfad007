// Names a request after the route that its framework matched. None of them keeps
// the whole pattern on Node's request, so each has a hook that leaves it there.
'use strict';

const { channel } = require('node:diagnostics_channel');
const { createRequire } = require('node:module');
const { resolve, sep } = require('node:path');
const { pathToFileURL } = require('node:url');

const http2 = require('./http2.cjs');

const kRoute = Symbol('tuneloop.route');
const kMount = Symbol('tuneloop.mount');

/** The most characters of a path, and of a pattern, that are reported. */
const maxPath = 256;

/** Tells of a request whose route is now better known. */
const routed = channel('tuneloop.routed');

/** @type {WeakSet<object>} */
const hooked = new WeakSet();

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

/**
 * Describes a request's route as a path, which tuneloop folds, then a space and a pattern,
 * which it keeps. Either may be missing.
 * @param {any} incoming Node's request, with what a framework has added
 * @param {string} url as it was when the request began
 * @returns {string}
 */
function routeOf(incoming, url) {
  const route = incoming[kRoute];
  if (route !== undefined) return route(url);
  try {
    // An Express that is bundled, or loaded late, is found by its first request.
    const layer = incoming.route?.stack?.[0];
    if (layer) hookExpress(Object.getPrototypeOf(layer));
    if (typeof incoming.route?.path === 'string') return underItsMount(incoming.route.path, url);
  } catch {
    // The property belongs to something else.
  }
  return incoming[kMount] ? unmatchedUnder(incoming[kMount], url) : pathOf(url);
}

/**
 * A query may hold secrets, and is no part of a route.
 * @param {string} url
 */
function pathOf(url) {
  const end = url.search(/[? ]/);
  return url.slice(0, end < 0 ? maxPath : Math.min(end, maxPath));
}

/** @type {(path: string, pattern: string) => string} */
const joined = (path, pattern) => `${path} ${pattern.slice(0, maxPath)}`;

/** @param {string} path */
const segments = (path) => path.split('/').filter(Boolean);

/**
 * Completes a pattern whose mount is not known: that is the rest of the URL.
 * @param {string} pattern
 * @param {string} url
 */
function underItsMount(pattern, url) {
  if (/[*?{(]/.test(pattern)) return joined('', pattern); // it can match any number of segments
  const all = segments(pathOf(url));
  return joined(['', ...all.slice(0, Math.max(0, all.length - segments(pattern).length))].join('/'), pattern);
}

/**
 * Keeps only the mount, or else the first segment, of a path that no route has matched.
 * @param {Mount} mount
 * @param {string} url
 */
function unmatchedUnder(mount, url) {
  const all = segments(pathOf(url));
  if (mount.path === '' && mount.pattern !== '') {
    return joined('', mount.pattern + (all.length > segments(mount.base).length ? '/*' : ''));
  }
  return joined(`/${all[0] ?? ''}`, all.length > 1 ? '/*' : '');
}

/**
 * @param {any} incoming
 * @param {symbol} key kRoute or kMount
 * @param {((url: string) => string) | Mount} value
 */
function note(incoming, key, value) {
  incoming[key] = value;
  routed.publish(incoming);
}

/**
 * Notes that a router has seen a request, and the whole pattern that it matched, if any.
 * @param {any} incoming
 * @param {unknown} pattern
 */
function noteMatch(incoming, pattern) {
  if (typeof pattern === 'string') note(incoming, kRoute, () => joined('', pattern));
  else note(incoming, kMount, root);
}

/**
 * Replaces a method of a prototype, once.
 * @param {any} prototype
 * @param {string} name
 * @param {(original: Function) => Function} wrap
 */
function hook(prototype, name, wrap) {
  if (typeof prototype?.[name] === 'function' && !hooked.has(prototype)) {
    hooked.add(prototype);
    prototype[name] = wrap(prototype[name]);
  }
}

// Express

/**
 * Express forgets a mount's pattern, and forgets the mount itself once an error or
 * next() has left its router. So both are noted as the request enters each layer.
 * @param {any} layer the prototype of Express's Layer
 */
function hookExpress(layer) {
  hook(layer, layer?.handle_request ? 'handle_request' : 'handleRequest', (handle) =>
    /** @type {(this: any, request: any, response: unknown, next: Function) => unknown} */
    function (request, response, next) {
      let onward = next;
      try {
        onward = enterLayer(this, request, next);
      } catch {
        // The request keeps the name that it has.
      }
      return handle.call(this, request, response, onward);
    },
  );
}

/**
 * @param {any} layer
 * @param {any} request
 * @param {Function} next
 * @returns {Function} next, which also leaves any mount that the layer is
 */
function enterLayer(layer, request, next) {
  if (!request[kMount]) note(request, kMount, root);
  /** @type {Mount} */
  const outer = request[kMount];
  const { route } = layer;
  const base = request.baseUrl;
  if (route) {
    const pattern = Array.isArray(route.path) ? route.path.find((/** @type {unknown} */ path) => fits(path, request.path)) : route.path;
    const mount = base === outer.base ? outer : unknownMount(base);
    note(request, kRoute, typeof pattern === 'string' ? () => joined(mount.path, mount.pattern + pattern) : pathOf);
    return next;
  }
  if (base === outer.base) return next;
  const hasPattern = base.startsWith(outer.base) && !matchesByRegExp(layer);
  note(request, kMount, hasPattern ? newMount(outer, base, request.params) : unknownMount(base));
  return (/** @type {unknown} */ error) => {
    request[kMount] = outer;
    return next(error);
  };
}

/** @type {(base: string) => Mount} */
const unknownMount = (base) => ({ ...root, base, path: pathOf(base) });

/**
 * Whether a mount may match values that are not among its parameters. Express 5 keeps such a
 * pattern in a closure, and Express 4 ends those that it makes of strings all alike.
 * @param {any} layer
 */
function matchesByRegExp({ matchers, regexp }) {
  if (matchers) return matchers.some((/** @type {Function} */ matcher) => matcher.name === 'regexpMatcher');
  return !regexp.source.endsWith('(?=\\/|$)');
}

/**
 * Puts each new parameter's name in place of its value.
 * @param {Mount} outer
 * @param {string} base
 * @param {Mount['params']} params
 * @returns {Mount}
 */
function newMount(outer, base, params) {
  const parts = base.slice(outer.base.length).split('/').map(decodeURIComponent);
  for (const [name, value] of Object.entries(params).reverse()) {
    if (!value || value === outer.params[name]) continue;
    if (typeof value !== 'string') return unknownMount(base); // a wildcard's segments
    const literal = parts.map((part) => (part.startsWith(':') ? '' : part));
    const i = literal.includes(value) ? literal.lastIndexOf(value) : literal.findIndex((part) => part.includes(value));
    if (i < 0) return unknownMount(base);
    parts[i] = parts[i].replace(value, `:${name}`);
  }
  return { base, path: outer.path, pattern: outer.pattern + parts.join('/'), params };
}

/**
 * Whether one of a route's several patterns is the one that matched.
 * @param {unknown} pattern
 * @param {string} path
 */
function fits(pattern, path) {
  if (typeof pattern !== 'string') return false;
  const [wanted, given] = [segments(pattern), segments(path)];
  return wanted.length === given.length && wanted.every((part, i) => part.includes(':') || part === given[i]);
}

// Fastify

const fastifyCreated = channel('fastify.initialization');

/** @type {(request: any, reply: unknown, done: () => void) => void} */
function nameFastifyRequest(request, _, done) {
  noteMatch(request.raw, request.routeOptions?.url);
  done();
}

// Koa

/**
 * Koa's router leaves its pattern on the context.
 * @param {any} application the prototype of Koa
 */
function hookKoa(application) {
  hook(application, 'createContext', (create) =>
    /** @type {(this: any, request: any, response: unknown) => unknown} */
    function (request, response) {
      const context = create.call(this, request, response);
      if (!hooked.has(this.context)) hookKoaContext(this.context);
      return context;
    },
  );
}

/** @param {object} shared the prototype of an application's contexts */
function hookKoaContext(shared) {
  hooked.add(shared);
  /** @type {(name: string, seen: (incoming: any, value: unknown) => void) => void} */
  const onAssignment = (name, seen) => {
    /** @type {WeakMap<object, unknown>} */
    const values = new WeakMap();
    Reflect.defineProperty(shared, name, {
      configurable: true,
      get() {
        return values.get(this);
      },
      set(value) {
        values.set(this, value);
        if (this.req) seen(this.req, value);
      },
    });
  };
  onAssignment('matched', (incoming) => noteMatch(incoming, undefined));
  onAssignment('_matchedRoute', (incoming, pattern) => note(incoming, kRoute, typeof pattern === 'string' ? (url) => underItsMount(pattern, url) : pathOf));
}

// Hono

const requestStarts = [channel('http.server.request.start'), http2.started];
/** @type {any} the request whose listener is running, until Hono has matched it */
let unmatched;

/**
 * Hono's router is not given Node's request, but runs as soon as that has begun.
 * @param {any} exports of Hono's module with the default router
 */
function hookHono({ SmartRouter }) {
  hook(SmartRouter?.prototype, 'match', (firstMatch) => {
    for (const start of requestStarts) start.subscribe((/** @type {any} */ { request }) => (unmatched = request));
    /** @type {(this: any, method: string, path: string) => unknown} */
    return function (method, path) {
      const result = firstMatch.call(this, method, path); // this gives the router a match of its own
      const match = this.match.bind(this);
      if (Object.hasOwn(this, 'match')) this.match = (/** @type {string} */ method, /** @type {string} */ path) => nameHonoRequest(match(method, path));
      return nameHonoRequest(result);
    };
  });
}

/** @param {any} result lists every handler that matched, middleware included */
function nameHonoRequest(result) {
  try {
    /** @type {{ path: string, handler: Function }[]} */
    const routes = result[0].map((/** @type {any} */ [[, route]]) => route);
    const route = routes.find(({ path, handler }) => handler.length < 2 && !path.endsWith('*')) ?? routes.at(-1);
    const isMiddleware = route?.path.endsWith('*') && route.handler.length > 1;
    if (unmatched) noteMatch(unmatched, isMiddleware ? undefined : route?.path);
  } catch {
    // The request is named after its URL.
  }
  unmatched = undefined;
  return result;
}

/** Hono is usually an ES module, which is in no cache that can be searched. */
function findHonoModule() {
  const load = createRequire(require.resolve(resolve(process.argv[1])));
  const commonJs = load.resolve('hono/router/smart-router');
  const esm = commonJs.replace(`${sep}dist${sep}cjs${sep}`, `${sep}dist${sep}`);
  if ('require_module' in process.features && process.features.require_module) return hookHono(load(esm));
  import(pathToFileURL(esm).href).then(hookHono).catch(() => {});
}

/** Call this before the application loads. */
function expectFrameworks() {
  // This hook comes first, so it also names a request that another hook answers.
  fastifyCreated.subscribe((/** @type {any} */ { fastify }) => fastify?.addHook?.('onRequest', nameFastifyRequest));
}

/** Call this when a server listens, by which time its framework has been loaded. */
function findFrameworks() {
  try {
    for (const [file, loaded] of Object.entries(require.cache)) {
      if (/[\\/](lib[\\/]router|router[\\/]lib)[\\/]layer\.js$/.test(file)) hookExpress(loaded?.exports.prototype);
      if (/[\\/]koa[\\/]lib[\\/]application\.js$/.test(file)) hookKoa(loaded?.exports.prototype);
      if (/[\\/]smart-router[\\/]router\.js$/.test(file)) hookHono(loaded?.exports);
    }
    findHonoModule();
  } catch {
    // Most applications have no Hono to find.
  }
}

module.exports = { expectFrameworks, findFrameworks, routeOf, routed };
