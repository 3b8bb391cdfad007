// Finds how long a call waits for one of libuv's threads, which Node does not tell. The threads take
// calls in order, so a marker that is queued just ahead of a call is answered as one is free for that.
'use strict';

const { fstat } = require('node:fs');

const { ownResource } = require('./asynchook.cjs');
const callbacks = require('./callbacks.cjs');
const calls = require('./calls.cjs');
const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const { charge, guard, hook } = require('./guard.cjs');
const lines = require('./lines.cjs');
const { callOfZlib, isLibuvs } = require('./sources.cjs');
const units = require('./units.cjs');

/** @typedef {import('./sources.cjs').Source} Source */

/** A marker asks about this descriptor, which takes no path, no permission and no disk. */
const stderr = 2;
/** Queueing one that takes longer was interrupted, most likely by the thread that it woke. */
const longestMarking = 0.03;

/** The latest call to be queued. Once that has been answered a thread is free, and the next needs no marker. */
const last = { source: 0, at: 0, isAnswered: false };

/**
 * Takes a call that the running code is about to queue.
 * @param {Source} source
 */
function queue(source) {
  // The first call fixes the number of threads, and until it serves an application may yet set that.
  if (!units.haveBegun() || !callbacks.isFollowing()) return;
  source.line = source.call && lines.ofRunning(source.call.name); // a unit may end without its answer
  const at = now();
  const isThreadFree = last.isAnswered && last.at >= callbacks.followingSince();
  last.source = source.id;
  last.at = source.queued = at;
  last.isAnswered = false;
  if (isThreadFree) takeUp(source, at);
  else mark(source, at);
}

/**
 * @param {Source} source
 * @param {number} queued
 */
function mark(source, queued) {
  const onAnswer = guard(() => takeUp(source, queued));
  ownResource(() => fstat(stderr, onAnswer));
  charge(2 * Math.min(now() - queued, longestMarking)); // its answer takes about as long again
}

/**
 * @param {Source} source
 * @param {number} queued which of its calls a thread is free for
 */
function takeUp(source, queued) {
  if (queued === 0 || queued !== source.queued) return;
  source.queued = 0;
  facts.write(fact.takenUp, '', queued, source.id);
}

/**
 * A zlib handle queues a call for each piece that is written to it.
 * @param {Source} source
 * @param {any} handle
 */
function followWrites(source, handle) {
  const { write } = handle;
  const onWrite = hook(() => {
    source.call ??= callOfZlib(handle);
    queue(source);
  });
  handle.write = (/** @type {unknown[]} */ ...args) => {
    onWrite();
    return Reflect.apply(write, handle, args);
  };
}

/**
 * A job of crypto's is queued just after it is given a callback. With none it runs on the loop, where a wrapper would hide its samples.
 * @param {Source} source
 * @param {object} job
 */
function followJob(source, job) {
  const onCallback = hook(() => queue(source));
  Object.defineProperty(job, 'ondone', {
    configurable: true,
    set(value) {
      Object.defineProperty(job, 'ondone', { value, writable: true, enumerable: true });
      onCallback();
    },
  });
}

/** @type {Parameters<typeof callbacks.onResource>[0]} */
function created(source, type, resource) {
  if (!isLibuvs(source.kind) || type.endsWith('HANDLE')) return;
  if (type === 'ZLIB') followWrites(source, resource);
  else if (type.endsWith('REQUEST') && 'run' in resource) followJob(source, resource);
  else queue(source);
}

/** @param {Source} source whose callback is beginning */
function answered(source) {
  if (!isLibuvs(source.kind)) return;
  last.isAnswered ||= source.id === last.source;
  takeUp(source, source.queued); // it may overtake its marker on another thread
  if (source.call && !source.owner?.isOpen) {
    facts.write(fact.called, '', source.woke, 0, source.id, calls.placeOfNobody(source.call.name, source.line));
  }
}

function start() {
  callbacks.onResource(created, answered);
}

module.exports = { start };
