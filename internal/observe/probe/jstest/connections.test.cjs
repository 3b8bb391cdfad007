'use strict';

const assert = require('node:assert/strict');
const { after, test } = require('node:test');

const callbacks = require('../js/callbacks.cjs');
const connections = require('../js/connections.cjs');
const queues = require('../js/queues.cjs');
const redis = require('../js/protocols/redis.cjs');

after(() => callbacks.follow(false));

const driver = { kind: { name: 'one', size: () => 1 }, send: 'send', isBusy: () => true, socket: (connection) => connection.socket };

/** Has each of some units give a connection a command, and says which of those had leases. */
function leased(connection, ...ids) {
  callbacks.follow(true);
  return ids.map((id) => {
    callbacks.adopt({ id, isOpen: true, isRouted: true, route: 'GET /', leases: 0 });
    return connections.enqueue(driver, connection, Object.create({ send() {} }));
  });
}

test('a connection is a queue from when one unit waits for another', () => {
  assert.deepEqual(leased({}, 1, 1, 2, 2), [false, false, true, true]);
});

test('one that a pool has lent never is', () => {
  const socket = { _handle: {} };
  queues.useSocket({}, socket);
  assert.deepEqual(leased({ socket }, 1, 2), [false, false]);
});

test('the leases of one that fails end with it', () => {
  const connection = {};
  leased(connection, 1, 2, 3);
  const queue = queues.meet(connection, driver.kind);
  assert.equal(queue.out, 2);
  connections.abandon(connection);
  assert.equal(queue.out, 0);
});

test('a read of a stream blocks its connection only if it says so', () => {
  const blocks = (option) => redis.read(`*5\r\n$5\r\nxread\r\n$5\r\n${option}\r\n`)[0].blocks;
  assert.deepEqual([blocks('BLOCK'), blocks('COUNT')], [true, false]);
});
