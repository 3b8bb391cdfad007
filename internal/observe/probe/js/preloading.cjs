// Carries the probe from one process to the next. It takes itself out of this
// one's options, so that no program can parse, replace or store them with it, and
// puts itself into those of each child at the moment that the child starts.
// node.sh does the same for a Node that a shell or a native launcher starts.
'use strict';

const childProcess = require('node:child_process');
const { existsSync, readFileSync } = require('node:fs');
const { basename, delimiter } = require('node:path');
const workerThreads = require('node:worker_threads');

const { explain } = require('./explain.cjs');
const { option, permissionObstacle, script, shims } = require('./settings.cjs');

/** @typedef {NodeJS.ProcessEnv} Env */

const cameAlone = process.env.NODE_OPTIONS?.trim() === option;

const permissionFlag = /(^|[\s='"])--(experimental-)?permission(?![\w=-])/;

/** @param {string} file */
const isNode = (file) => file === process.execPath || /^node(\.exe)?$/.test(basename(file));

/** Leaves the environment and the arguments as the user gave them. */
function withdraw() {
  const { env, execArgv } = process;
  if (env.NODE_OPTIONS === option) delete env.NODE_OPTIONS;
  else if (env.NODE_OPTIONS?.includes(option)) env.NODE_OPTIONS = env.NODE_OPTIONS.replaceAll(`${option} `, '').replaceAll(option, '');
  if (shims && env.PATH) env.PATH = withoutShims(env.PATH);
  for (let i; (i = execArgv.indexOf(script)) > 0; ) execArgv.splice(i - 1, 2);
}

/** @param {string} path */
function withoutShims(path) {
  return path.split(delimiter).filter((folder) => folder !== shims).join(delimiter);
}

/**
 * Adds the probe to a command, by the rule of preload in install.go.
 * @param {string} file
 * @param {string[]} args
 * @param {Env} given
 */
function preload(file, args, given) {
  /** @type {Env} */
  const env = {};
  for (const name in given) env[name] = given[name]; // Node passes inherited properties too
  if (shims && env.PATH) env.PATH = shims + delimiter + withoutShims(env.PATH);
  if ([file, ...args, env.NODE_OPTIONS].some((words) => permissionFlag.test(words ?? ''))) {
    if (isNode(file)) explain(permissionObstacle);
    return { args, env };
  }
  if (isNode(file) && args.some((arg) => arg.startsWith('--env-file'))) return { args: ['--require', script, ...args], env };
  env.NODE_OPTIONS = env.NODE_OPTIONS === undefined ? option : `${option} ${env.NODE_OPTIONS}`;
  return { args, env };
}

/**
 * Calls go on with their own arguments if those are too odd to rewrite, or if
 * tuneloop has ended and removed the probe.
 * @param {any} owner
 * @param {string} name of a function or a class
 * @param {(...args: any[]) => unknown[]} rewrite
 */
function rewriteArguments(owner, name, rewrite) {
  const rewritten = (/** @type {unknown[]} */ args) => {
    try {
      return existsSync(script) ? rewrite(...args) : args;
    } catch {
      return args;
    }
  };
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, args) => Reflect.apply(target, self, rewritten(args)),
    construct: (target, args, newTarget) => Reflect.construct(target, rewritten(args), newTarget),
  });
}

/**
 * Gives the probe to the threads and processes that this one starts from now on.
 * @param {() => boolean} [serves] whether this one serves HTTP. It is then the application, so a probe
 *   would only slow its helpers. A cluster's worker, or a detached successor, may still take its place.
 */
function passOn(serves = () => false) {
  // Everything asynchronous comes through here: spawn, fork, exec and cluster.
  rewriteArguments(childProcess.ChildProcess.prototype, 'spawn', (options) => {
    const [name, ...rest] = options.args;
    const given = Object.fromEntries(options.envPairs.map((/** @type {string} */ pair) => pair.split(/(?<!^)=(.*)/s, 2)));
    if (serves() && !options.detached && !given.NODE_UNIQUE_ID) return [options];
    const { args, env } = preload(options.file, rest, given);
    return [{ ...options, args: [name, ...args], envPairs: Object.entries(env).map((pair) => pair.join('=')) }];
  });
  for (const name of ['spawnSync', 'execFileSync']) {
    rewriteArguments(childProcess, name, (file, second, third) => {
      if (serves()) return [file, second, third];
      const [given, options] = second && !Array.isArray(second) ? [[], second] : [second ?? [], third];
      const { args, env } = preload(file, given.map(String), options?.env ?? process.env);
      return [file, args, { ...options, env }];
    });
  }
  rewriteArguments(childProcess, 'execSync', (command, options) => {
    if (serves()) return [command, options];
    return [command, { ...options, env: preload('sh', [command], options?.env ?? process.env).env }];
  });

  // A thread inherits the preloads, unless it has options or an environment of its own.
  rewriteArguments(workerThreads, 'Worker', (file, options) => {
    const inherits = options?.env === workerThreads.SHARE_ENV || !(options?.env || options?.execArgv);
    return [file, inherits ? options : { ...options, env: preload('', [], options.env ?? process.env).env }];
  });
}

/** The --env-file whose NODE_OPTIONS the probe's own has overridden, if there is one. */
function cancelledEnvFile() {
  if (!cameAlone) return undefined;
  return process.execArgv
    .flatMap((arg, i, all) => (arg.startsWith('--env-file') ? (arg.split(/=(.*)/)[1] ?? all[i + 1]) : []))
    .find((file) => existsSync(file) && /^\s*(export\s+)?NODE_OPTIONS\s*=/m.test(readFileSync(file, 'utf8')));
}

module.exports = { cancelledEnvFile, passOn, withdraw };
