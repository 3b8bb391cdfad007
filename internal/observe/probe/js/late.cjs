// Puts the probe into a process that is already running. attach evaluates this through the inspector, and
// calls the steps that it gives one at a time, so that none holds the loop for long. The probe comes as
// text, since the process may see none of tuneloop's files. This keeps to syntax that any Node can parse.
'use strict';

/**
 * Makes a require for the probe's files, which are in no cache of Node's. The sentinel runs this too, as text.
 * @param {NodeJS.Require} nodeRequire
 * @param {Record<string, string>} files by their paths in the folder js
 * @param {Record<string, { exports: unknown }>} loaded
 */
function loaderOf(nodeRequire, files, loaded) {
  const Module = nodeRequire('module');
  const path = nodeRequire('path').posix;
  /** @type {(name: string) => any} */
  const load = (name) => {
    if (!loaded[name]) {
      const file = '/tuneloop-probe/js/' + name;
      const own = new Module(file);
      own.filename = file;
      own.require = (/** @type {string} */ id) => (id[0] === '.' ? load(path.join(path.dirname(name), id)) : nodeRequire(id));
      loaded[name] = own;
      own._compile(files[name], file);
    }
    return loaded[name].exports;
  };
  return load;
}

/**
 * Each step returns 'next', 'done', or why the probe cannot be put in.
 * @param {NodeJS.Require} nodeRequire
 * @param {Record<string, string>} files
 * @param {import('./settings.cjs').Settings & { token: string }} settings
 */
exports.stepsOf = function (nodeRequire, files, settings) {
  const oldestNode = 18;
  const longestStep = 5;
  const key = Symbol.for('tuneloop.kept');
  const heavy = ['callbacks.cjs', 'units.cjs', 'queues.cjs', 'sockets.cjs', 'heap.cjs', 'heartbeat.cjs', 'registry.cjs', 'main.cjs'];
  /** @type {Record<string, { exports: unknown }>} */
  const loaded = {};
  const load = loaderOf(nodeRequire, files, loaded);

  return function step() {
    if (parseInt(process.versions.node, 10) < oldestNode) return 'old ' + process.version;
    if (Symbol.for('tuneloop.live') in globalThis) return 'taken';
    if (!(key in process)) Object.defineProperty(process, key, { value: { generation: 0, marks: [] } });
    const kept = Reflect.get(process, key);
    loaded['kept.cjs'] = { exports: kept };
    if (heavy.length > 0) {
      for (const began = Date.now(); heavy.length > 0 && Date.now() - began < longestStep; ) load(String(heavy.shift()));
      return 'next';
    }
    kept.generation++;
    const sentinel = '(' + loaderOf + ')(require, require("worker_threads").workerData.files, {})("sentinel.cjs")';
    try {
      load('main.cjs').start(Object.assign({ late: { sentinel, workerData: { files, token: settings.token } } }, settings));
    } catch (error) {
      load('guard.cjs').stop();
      throw error;
    }
    return 'done';
  };
};
