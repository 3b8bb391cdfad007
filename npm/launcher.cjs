#!/usr/bin/env node
// Runs the binary that npm installed for this platform, as if that had been run directly.
'use strict';

const { spawn } = require('node:child_process');
const { constants } = require('node:os');

const { name, optionalDependencies } = require(`${__dirname}/package.json`);

/** @type {NodeJS.Signals[]} */
const forwarded = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];
const isWindows = process.platform === 'win32';

/** @type {(message: string) => never} */
function fail(message) {
  console.error(`${name}: ${message}`);
  process.exit(2);
}

function findBinary() {
  const wanted = `${name}-${process.platform}-${process.arch}`;
  if (!(wanted in optionalDependencies)) fail(`there is no binary for ${process.platform} on ${process.arch}; build it with Go`);
  try {
    return require.resolve(`${wanted}/${name}${isWindows ? '.exe' : ''}`);
  } catch {
    return fail(`the package ${wanted} is missing; install ${name} again on this machine, without --omit=optional`);
  }
}

/**
 * Is for Windows, and for a Node that cannot replace its own process.
 * @param {string} binary
 * @param {string[]} args
 */
function runAsChild(binary, args) {
  const child = spawn(binary, args, { stdio: 'inherit' });
  for (const signal of forwarded) {
    // On Windows the console has told the child already, and kill would give it no time to finish its files.
    process.on(signal, () => isWindows || child.kill(signal));
  }
  child.on('error', (error) => fail(error.message));
  child.on('exit', (status, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : Number(status);
  });
}

const binary = findBinary();
const args = process.argv.slice(2);
/** @type {((file: string, args: string[], env: NodeJS.ProcessEnv) => never) | undefined} from Node 22.15 */
const execve = Reflect.get(process, 'execve');
if (execve && !isWindows) execve(binary, [name, ...args], process.env);
else runAsChild(binary, args);
