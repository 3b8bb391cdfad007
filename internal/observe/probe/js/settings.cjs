// What install.go has to tell the probe. It is in a file, since launchers such as
// Turborepo drop the environment variables that they do not know.
'use strict';

const { readFileSync } = require('node:fs');
const { join } = require('node:path');

/**
 * @typedef {object} Settings
 * @property {any} address tuneloop's Unix socket or named pipe, or the options that connect to its port
 * @property {{ sentinel: string, workerData: object }} [late] from late.cjs, in a process that was already running
 * @property {boolean} profile whether to follow every unit, whatever that costs
 * @property {boolean} [statements] whether to report the text of queries
 * @property {boolean} [readOnly] whether to leave the application's knobs alone
 * @property {string} script the probe's path
 * @property {string} option what preloads it, in NODE_OPTIONS
 * @property {string} shims the folder of node.sh, for PATH, or ''
 * @property {string} permissionObstacle what to tell the user of a process under Node's permission model
 */

module.exports = /** @type {Settings} */ (JSON.parse(readFileSync(join(__dirname, '..', 'settings.json'), 'utf8')));
