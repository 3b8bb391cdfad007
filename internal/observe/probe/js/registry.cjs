// Knows each library that the probe can follow, and hooks it when it is loaded. A library's
// file speaks only of units, calls and leases, and nothing else knows the library.
'use strict';

const Module = require('node:module');

const { guard } = require('./guard.cjs');

/**
 * @typedef {object} Library
 * @property {RegExp} [file] the CommonJS module to hook
 * @property {(exports: any) => void} [loaded] is given that module's exports
 * @property {() => void} [started] is called as the probe starts
 * @property {() => void} [listening] is called when a server listens, by which time its framework is loaded
 */

/** @type {Library[]} */
const libraries = [
  require('./libraries/express.cjs'),
  require('./libraries/fastify.cjs'),
  require('./libraries/hono.cjs'),
  require('./libraries/koa.cjs'),
  require('./libraries/mysql2.cjs'),
  require('./libraries/pg.cjs'),
  require('./libraries/tarn.cjs'),
];

const anyFile = new RegExp(libraries.flatMap(({ file }) => file?.source ?? []).join('|'));

const hookModule = guard((/** @type {NodeJS.Module} */ { id, exports }) => {
  for (const { file, loaded } of libraries) {
    if (file?.test(id)) loaded?.(exports ?? {});
  }
});

/**
 * Node gives each new module loaded = false, and sets that once the module has run. Watching
 * for that puts none of the probe's frames into the application's stack traces.
 */
function watchLoading() {
  /** @type {(module: object, value: unknown) => void} */
  const setPlainly = (module, value) => {
    Reflect.defineProperty(module, 'loaded', { value, configurable: true, enumerable: true, writable: true });
  };
  Reflect.defineProperty(Module.prototype, 'loaded', {
    configurable: true,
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

function listening() {
  for (const library of libraries) library.listening?.();
}

module.exports = { listening, start };
