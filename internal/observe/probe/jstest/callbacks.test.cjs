'use strict';

const assert = require('node:assert/strict');
const { after, test } = require('node:test');

const { awaitReply } = require('../js/askers.cjs');
const callbacks = require('../js/callbacks.cjs');
const { Source, kinds } = require('../js/sources.cjs');

after(() => callbacks.follow(false));

/** Has two units write to one socket, with no reply seen, and returns the ID of any that the second is taken to be behind. */
function aheadAfter(meanwhile) {
  const socket = new Source(kinds.socket, undefined);
  const write = (id) => {
    const unit = { id, isOpen: true };
    callbacks.adopt(unit);
    callbacks.sight();
    awaitReply(socket, unit, { name: 'GET shop:80', shape: '' }, callbacks.lastSeen(), callbacks.followingSince());
  };
  callbacks.follow(true);
  write(1);
  meanwhile();
  write(2);
  return socket.replies?.next.id;
}

test('a call is behind one that has had no reply', () => {
  assert.equal(aheadAfter(() => {}), 1);
});

test('it is not if the hooks were off meanwhile, since the reply may have come then', () => {
  const pause = () => {
    callbacks.follow(false);
    callbacks.follow(true);
  };
  assert.equal(aheadAfter(pause), undefined);
});
