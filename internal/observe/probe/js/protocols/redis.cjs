// Redis's wire protocol, as ioredis and node-redis write it. A batch is named by its first command.
'use strict';

const asterisk = 0x2a;
const start = /^\*\d+\r\n\$\d+\r\n([\w.]{1,24})\r\n/;
const alwaysBlocks = /^(B[LRZ]|WAIT)/i;
const blockOption = /\bBLOCK\b/i;
/** About how much of a command has its name and its options. */
const optionsLength = 300;

/**
 * @param {string} command
 * @param {() => string} readOptions
 * @returns {import('../calls.cjs').Call}
 */
function describeCommand(command, readOptions) {
  const name = command.toUpperCase();
  const blocks = name.startsWith('XREAD') ? blockOption.test(readOptions()) : alwaysBlocks.test(name);
  return { name: `redis ${name}`, protocol: 'redis', shape: '', isPipelined: true, blocks };
}

/** @type {import('../sockets.cjs').Protocol['read']} */
function read(chunk) {
  if (chunk[0] !== '*' && chunk[0] !== asterisk) return [];
  const text = typeof chunk === 'string' ? chunk.slice(0, optionsLength) : chunk.toString('latin1', 0, optionsLength);
  const command = start.exec(text)?.[1];
  return command ? [describeCommand(command, () => text)] : [];
}

module.exports = { describeCommand, read };
