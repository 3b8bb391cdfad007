'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { Replies } = require('../js/replies.cjs');

const [a, b, c] = ['a', 'b', 'c'].map((name) => ({ name, isOpen: true }));

/** Makes a line that has seen one round trip of that length, and a function that reads some bytes from its socket. */
function line(roundTrip) {
  const replies = new Replies();
  const first = {};
  replies.add(first, 0, true);
  replies.goesOn(first, roundTrip);
  let total = 0;
  return { replies, read: (at, bytes = 10) => replies.read(at, (total += bytes)) };
}

/** Those that are sure to have been answered when a later call's reply comes. */
function goneUnseen(replies, at) {
  replies.add(undefined, at, true);
  return replies.tidy(at).map(({ unit }) => unit).filter((unit) => unit?.isOpen);
}

test('a unit that is never seen to go on leaves the line a while after its reply', () => {
  const { replies, read } = line(0.2);
  replies.add(a, 100, true);
  read(100.2);
  replies.add(b, 101, true);
  assert.equal(replies.next, b);
  assert.deepEqual(goneUnseen(replies, 101), []);
  assert.deepEqual(goneUnseen(replies, 110), [a]);
});

test('one that is behind another takes a read more', () => {
  const { replies, read } = line(0.2);
  replies.add(a, 100, true);
  replies.add(b, 100, true);
  read(101);
  assert.deepEqual(goneUnseen(replies, 200), [a]);
  assert.equal(replies.next, b);
});

test('after one read has answered two, a prompt reply puts the line right', () => {
  const { replies, read } = line(0.2);
  replies.add(a, 100, true);
  replies.add(b, 100, true);
  assert.equal(read(101), a);
  replies.add(c, 130, true);
  assert.equal(read(130.3), c);
  assert.deepEqual(goneUnseen(replies, 200), [a, b, c]);
});

test('those ahead of one that is seen to go on have been answered', () => {
  const { replies } = line(0.2);
  for (const unit of [a, b, c]) replies.add(unit, 100, true);
  replies.goesOn(b, 101);
  assert.deepEqual(goneUnseen(replies, 200), [a]);
  assert.equal(replies.next, c);
});

test('the reply to a call of no unit answers nobody behind it', () => {
  const { replies, read } = line(0.2);
  replies.add(undefined, 100, true);
  replies.add(a, 102, true);
  read(108);
  assert.deepEqual(goneUnseen(replies, 160), []);
});

test('nor does that to one from before the hooks came on', () => {
  const { replies, read } = line(0.2);
  replies.seeFrom(101);
  replies.add(a, 102, true);
  read(108);
  assert.deepEqual(goneUnseen(replies, 160), []);
});

test('the pieces of a large reply answer nobody', () => {
  const { replies, read } = line(0.2);
  replies.add(a, 100, true);
  for (let at = 101; at < 150; at++) read(at, 65_536);
  assert.deepEqual(goneUnseen(replies, 200), []);
});

test('nor do reads that come too soon to be from a distant server', () => {
  const { replies, read } = line(20);
  read(99);
  replies.add(a, 100, true);
  for (let at = 101; at < 110; at++) read(at);
  assert.equal(replies.next, a);
});

test('a call that is answered by itself may take any number of reads, and so may those behind it', () => {
  const { replies, read } = line(0.2);
  replies.add(a, 100, false);
  replies.add(b, 100, true);
  for (let at = 101; at < 110; at++) read(at);
  assert.deepEqual(goneUnseen(replies, 200), []);
});
