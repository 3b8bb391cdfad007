// node-redis 4 to 6. It writes the commands of many units together in a later callback, so each is reported as it is queued.
'use strict';

const callbacks = require('../callbacks.cjs');
const calls = require('../calls.cjs');
const { newMark } = require('../marks.cjs');
const redis = require('../protocols/redis.cjs');
const { onNextWrite } = require('../sockets.cjs');
const { before } = require('../wrap.cjs');

/** @type {ReturnType<typeof newMark<import('../sources.cjs').Source>>} by a client's queue */
const sockets = newMark();

/**
 * @param {any} queue
 * @param {any[]} args of addCommand
 */
function add(queue, [words]) {
  const source = sockets.get(queue);
  if (!source || !callbacks.isFollowing()) return;
  source.isToldOf = true;
  const command = String(words[0]);
  calls.send(source, redis.describeCommand(/^[\w.]{1,24}$/.test(command) ? command : 'command', () => words.join(' ')), false);
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'node-redis',
  file: /[\\/]client[\\/]commands-queue\.js$/,
  loaded({ default: Queue }) {
    const flush = Queue?.prototype.commandsToWrite ? 'commandsToWrite' : 'getCommandToSend';
    const learnSocket = (/** @type {any} */ queue) => onNextWrite((source) => source.protocol === redis && sockets.set(queue, source));
    return before(Queue?.prototype, flush, learnSocket) && before(Queue.prototype, 'addCommand', add);
  },
};
