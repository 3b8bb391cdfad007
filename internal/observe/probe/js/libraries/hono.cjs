// Hono 4: routes. Its router is not given Node's request, but runs as soon as that has begun.
'use strict';

const { createRequire } = require('node:module');
const { resolve, sep } = require('node:path');
const { pathToFileURL } = require('node:url');

const { latestRequest, unitOf } = require('../http.cjs');
const { route, routes } = require('../units.cjs');
const { after } = require('../wrap.cjs');

/** @param {any} exports of the module with Hono's default router */
function hookRouter({ SmartRouter }) {
  // Its first match gives a router a quicker method of its own.
  return after(SmartRouter?.prototype, 'match', (router, args, matches) => {
    if (Object.hasOwn(router, 'match')) after(router, 'match', name);
    name(router, args, matches);
  });
}

/**
 * @param {unknown} _router
 * @param {unknown} _args
 * @param {any} matches every handler that matched, middleware included
 */
function name(_router, _args, matches) {
  const unit = unitOf(latestRequest());
  if (!unit || unit.isRouted || !Array.isArray(matches?.[0])) return;
  /** @type {{ path: string, handler: Function }[]} */
  const all = matches[0].flatMap((/** @type {any} */ match) => match?.[0]?.[1] ?? []);
  const chosen = all.find(({ path, handler }) => handler.length < 2 && !path.endsWith('*')) ?? all.at(-1);
  if (!chosen || (chosen.path.endsWith('*') && chosen.handler.length > 1)) route(unit, routes.unmatched, '');
  else route(unit, routes.matched, ` ${chosen.path}`);
}

/** Hono is usually an ES module, whose loading nothing announces. */
function findModule() {
  try {
    const load = createRequire(require.resolve(resolve(process.argv[1])));
    const file = load.resolve('hono/router/smart-router').replace(`${sep}dist${sep}cjs${sep}`, `${sep}dist${sep}`);
    // require is in time for the first request, but under a loader such as tsx it gives a copy.
    if ('require_module' in process.features && process.features.require_module && !require.extensions['.ts']) hookRouter(load(file));
    import(pathToFileURL(file).href).then(hookRouter).catch(() => {});
  } catch {
    // Most applications have no Hono to find.
  }
}

/** @type {import('../registry.cjs').Library} */
module.exports = { name: 'Hono', file: /[\\/]smart-router[\\/]router\.js$/, loaded: hookRouter, listening: findModule };
