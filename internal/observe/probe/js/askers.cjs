// Says whose reply a socket has. A reply is parsed in a callback of its socket, which many units use in
// turn. So a socket belongs to whoever wrote to it last or, if it is pipelined, to whoever has waited longest.
'use strict';

const { executionAsyncResource } = require('node:async_hooks');

const { fact, facts } = require('./facts.cjs');
const { Replies } = require('./replies.cjs');

/** @typedef {import('./sources.cjs').Source} Source */

/** A unit that stays open, as a stream does, may use any number of sockets. */
const maxAsked = 256;

/**
 * @param {Source} socket
 * @param {import('./context.cjs').Owner} unit that has written to it
 * @param {import('./calls.cjs').Call | undefined} call if its protocol is known
 * @param {number} at
 * @param {number} followingSince
 */
function awaitReply(socket, unit, call, at, followingSince) {
  const earlier = socket.owner;
  socket.owner = unit;
  if (unit?.isOpen) {
    const earlierAsked = Number(earlier?.asked?.get(socket));
    const isBusy = earlier !== unit && !socket.lease && earlierAsked > Math.max(socket.woke, followingSince);
    if (call && !call.isUnknown && isBusy && !socket.replies) {
      socket.replies = new Replies();
      socket.replies.add(earlier, earlierAsked);
    }
    if (!unit.asked || unit.asked.size === maxAsked) unit.asked = new Map();
    unit.asked.set(socket, at);
  }
  if (call?.isPipelined) socket.replies ??= new Replies();
  socket.replies?.seeFrom(followingSince);
  socket.replies?.add(unit, at, call?.isPipelined && !call.blocks);
}

/**
 * Reports whether a socket has had nothing to read since its owner last asked.
 * @param {Source} socket
 */
function awaitsReply(socket) {
  return Number(socket.owner?.asked?.get(socket)) > socket.woke;
}

/**
 * Returns the unit whose reply a socket has, of those that are in line for one. Its callback must be running.
 * @param {Source} socket
 * @param {Replies} replies
 * @param {number} at
 * @param {number} followingSince
 */
function nextInLine(socket, replies, at, followingSince) {
  replies.seeFrom(followingSince);
  for (const { unit, asked } of replies.tidy(at)) {
    if (unit?.asked?.get(socket) === asked) unit.asked.delete(socket); // so no later callback seems to answer it
  }
  return replies.read(at, /** @type {any} */ (executionAsyncResource()).bytesRead);
}

/** @param {Source} source that has been written to, and has now had an answer */
function namePeer(source) {
  const { _host, remoteAddress, remotePort } = /** @type {any} */ (source.socket);
  const host = _host ?? remoteAddress;
  facts.write(fact.peer, host ? `${host}:${remotePort}` : 'socket', source.id);
  source.socket = undefined;
  source.isNamed = true;
}

module.exports = { awaitReply, awaitsReply, namePeer, nextInLine };
