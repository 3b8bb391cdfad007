// Knows each library that the probe can follow, and hooks it when it is loaded. A library's
// file speaks only of units, calls and leases, and nothing else knows the library.
'use strict';

const Module = require('node:module');

const { fact, facts } = require('./facts.cjs');
const { guard } = require('./guard.cjs');
const { define } = require('./wrap.cjs');

/**
 * @typedef {object} Library
 * @property {string} name
 * @property {RegExp} [file] the module to hook
 * @property {Record<string, string>} [modules] that file by its package, where it may be an ES module
 * @property {(exports: any) => boolean} [loaded] is given that module's exports, and reports whether it knows that version
 * @property {() => object} [state] is what it adds to the state of the knobs
 * @property {() => void} [started] is called as the probe starts
 * @property {(server: import('node:net').Server) => void} [listening] is called when a server listens, by which time its framework is loaded
 */

/** @type {Library[]} */
const libraries = [
  require('./libraries/agent.cjs'),
  require('./libraries/bottleneck.cjs'),
  require('./libraries/bullmq.cjs'),
  require('./libraries/express.cjs'),
  require('./libraries/fastify.cjs'),
  require('./libraries/generic-pool.cjs'),
  require('./libraries/graphql.cjs'),
  require('./libraries/hono.cjs'),
  require('./libraries/koa.cjs'),
  require('./libraries/mariadb.cjs'),
  require('./libraries/mongodb.cjs'),
  require('./libraries/mysql2.cjs'),
  require('./libraries/mysql2-connection.cjs'),
  require('./libraries/next.cjs'),
  require('./libraries/node-redis.cjs'),
  require('./libraries/p-queue.cjs'),
  require('./libraries/pg.cjs'),
  require('./libraries/pg-client.cjs'),
  require('./libraries/piscina.cjs'),
  require('./libraries/sequelize-pool.cjs'),
  require('./libraries/tarn.cjs'),
  require('./libraries/undici.cjs'),
  require('./libraries/ws.cjs'),
];

const anyFile = new RegExp(libraries.flatMap(({ file }) => file?.source ?? []).join('|'));

const hookModule = guard((/** @type {{ id: string, exports: unknown }} */ { id, exports }) => {
  for (const { name, file, loaded } of libraries) {
    if (file?.test(id) && loaded?.(exports ?? {}) === false) facts.write(fact.unknown, name);
  }
});

/** @type {Set<string>} */
const imported = new Set();

/**
 * Nothing announces the loading of an ES module, so one is hooked once its package's code has been seen to run.
 * @param {string} url
 */
function metScript(url) {
  const [, folder, name] = /^(file:.*\/node_modules\/([^/]+)\/)/.exec(url) ?? [];
  const file = folder && !imported.has(folder) && libraries.find(({ modules }) => modules && Object.hasOwn(modules, name))?.modules?.[name];
  if (!file) return;
  imported.add(folder);
  import(folder + file).then((exports) => hookModule({ id: folder + file, exports }), () => {});
}

/**
 * Node gives each new module loaded = false, and sets that once the module has run. Watching
 * for that puts none of the probe's frames into the application's stack traces.
 */
function watchLoading() {
  /** @type {(module: object, value: unknown) => void} */
  const setPlainly = (module, value) => {
    Reflect.defineProperty(module, 'loaded', { value, configurable: true, enumerable: true, writable: true });
  };
  define(Module.prototype, 'loaded', {
    /** @this {NodeJS.Module} */
    set(value) {
      if (!anyFile.test(this.id)) {
        setPlainly(this, value);
        return;
      }
      Reflect.defineProperty(this, 'loaded', {
        configurable: true,
        enumerable: true,
        get: () => value,
        set(isLoaded) {
          setPlainly(this, isLoaded);
          hookModule(this);
        },
      });
    },
  });
}

/** Hooks the libraries that are loaded, and any that are loaded later. */
function start() {
  for (const module of Object.values(require.cache)) hookModule(module);
  watchLoading();
  for (const { started } of libraries) started?.();
}

/** @param {import('node:net').Server} server */
function listening(server) {
  for (const library of libraries) library.listening?.(server);
}

/** @returns {object} */
const state = () => Object.assign({}, ...libraries.map((library) => library.state?.()));

module.exports = { listening, metScript, start, state };
