// What the loop reports. It says only what happened, and tuneloop works out the rest.
// facts.go has the same list, and says what each fact's numbers are.
'use strict';

const { Ring } = require('./ring.cjs');

const fact = /** @type {const} */ ({
  beat: 1,
  listened: 2,
  following: 3,
  woke: 4,
  ran: 5,
  began: 6,
  routed: 7,
  abandoned: 8,
  ended: 9,
  queue: 10,
  asked: 11,
  granted: 12,
  released: 13,
  paused: 14,
  listed: 15,
  peer: 16,
  port: 17,
  place: 18,
  called: 19,
  frame: 20,
  unknown: 21,
  takenUp: 22,
  fetched: 23,
});

/** This holds half a second of the busiest server's facts. */
const facts = new Ring(Ring.allocate(1 << 16));

module.exports = { fact, facts };
