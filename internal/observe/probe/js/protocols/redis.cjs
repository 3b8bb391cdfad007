// Redis's wire protocol, as ioredis and node-redis write it. A batch is named by its first command.
'use strict';

const asterisk = 0x2a;
const start = /^\*\d+\r\n\$\d+\r\n([\w.]{1,24})\r\n/;
const blocking = /^(B[LRZ]|XREAD|WAIT)/i;

/** @type {(command: string) => import('../calls.cjs').Call} */
const describeCommand = (command) => ({ name: `redis ${command.toUpperCase()}`, protocol: 'redis', shape: '', isPipelined: true, blocks: blocking.test(command) });

/** @type {import('../sockets.cjs').Protocol['read']} */
function read(chunk) {
  if (chunk[0] !== '*' && chunk[0] !== asterisk) return [];
  const command = start.exec(typeof chunk === 'string' ? chunk : chunk.toString('latin1', 0, 50))?.[1];
  return command ? [describeCommand(command)] : [];
}

module.exports = { describeCommand, read };
