// Cuts the loop's busy time into slices, and says whose each was and what woke the loop for it.
//
// Node calls a hook around each callback, but not around the microtasks that follow. Whose
// those are shows when one makes a call or answers a request, so the time since the last such
// sighting goes to whoever is seen next.
'use strict';

const { executionAsyncResource } = require('node:async_hooks');

const { namePeer, nextInLine } = require('./askers.cjs');
const { AsyncHook, ownResource } = require('./asynchook.cjs');
const { now } = require('./clock.cjs');
const { chooseContext } = require('./context.cjs');
const { fact, facts } = require('./facts.cjs');
const { cost, hook, onStop } = require('./guard.cjs');
const sites = require('./sites.cjs');
const { Source, callOf, isOneCall, kindOf, kinds, marks, sourceOf, sourceOfEarlier } = require('./sources.cjs');
const { timerSlack, turn } = require('./turns.cjs');

/** @typedef {import('./context.cjs').Owner} Owner */

const nobody = 0; // in place of a unit's ID

const { nextTick } = process; // before any fake timers
const resolved = (async () => {})(); // the application may replace the global Promise
const context = chooseContext();

let following = false;
let followingSince = 0;

let awake = false; // a callback or its microtasks are running
let source = new Source(kinds.other, undefined); // of that callback
let isDriver = false; // a socket's own callback is running
/** @type {Owner} */
let owner;
let asked = 0; // when the owner made the call that this callback answers, if it did
let seen = 0; // when the owner was last seen running
let since = 0; // when the slice began
let hooksBefore = 0; // how many hooks had run by then
let busy = 0; // the length of all slices so far
/** @type {Owner[]} the owners of the callbacks that the running one is nested in */
const outer = [];
let ranSinceDrained = false;
let sequelDue = 0; // when the last short timer that a unit has set is
/** @type {(source: Source, unit: import('./units.cjs').Unit, asked: number) => void} */
let tellAnswer = () => {};
/** @type {(source: Source, type: string, resource: object) => void} */
let tellCreated = () => {};
/** @type {(source: Source) => void} */
let tellWoken = () => {};

/** The longest timer that the hooks stay on for, so that work which a unit puts off is known to be its own. */
const longestSequel = 100;

/**
 * It is negative for what a unit does once it has ended.
 * @param {Owner} unit
 */
const idOf = (unit) => (unit === undefined ? nobody : unit.isOpen ? unit.id : -unit.id);

/**
 * Ends the slice, and begins the next.
 * @param {number} at
 * @param {Owner} next
 */
function cut(at, next) {
  if (at > since) {
    facts.write(fact.ran, '', at, idOf(owner), asked, isDriver ? 1 : 0, cost.hooks - hooksBefore, idOf(next));
    busy += at - since;
    since = at;
    hooksBefore = cost.hooks;
  }
  if (next !== owner) asked = askedBefore(next);
  owner = next;
}

/**
 * When a unit made the call that this callback answers, or 0. One that it has made since is still to be answered.
 * @param {Owner} unit
 */
function askedBefore(unit) {
  const at = unit?.asked?.get(source) ?? 0;
  return at < source.woke ? at : 0;
}

/** Returns whose code is running, having noted that it has been since the last sighting. */
function sight() {
  if (!awake) return undefined; // Node also runs code between callbacks
  const running = context.get();
  if (running !== owner) cut(seen, running);
  if (running && source.replies && !isDriver && askedBefore(running) > 0) source.replies.goesOn(running, source.woke);
  seen = now();
  return running;
}

/**
 * Gives the rest of this callback, and whatever it awaits, to an owner.
 * @param {Owner} next
 */
function switchTo(next) {
  if (!awake) return;
  if (next !== owner) {
    seen = now();
    cut(seen, next);
  }
  if (context.get() !== next) context.enter(next);
}

/** Says that a driver has done with a reply, so what follows is the application's own code. */
function leaveDriver() {
  if (!awake || !isDriver) return;
  seen = now();
  cut(seen, owner);
  isDriver = false;
}

/**
 * Begins a callback from the loop itself.
 * @param {Source} woken
 */
function wake(woken) {
  const at = now();
  if (awake) cut(at, undefined);
  else resolved.then(afterMicrotasks);
  // Whatever time since the last callback the loop did not sleep, Node spent on its way to this one.
  const lead = at - since - turn.see(at);
  awake = true;
  source = woken;
  owner = (woken.replies && nextInLine(woken, woken.replies, at, followingSince)) ?? woken.owner;
  asked = woken.asked || (owner?.asked?.get(woken) ?? 0);
  isDriver = woken.kind === kinds.socket;
  since = seen = woken.woke = at;
  hooksBefore = cost.hooks;
  let { from, by } = turn;
  if (woken.kind === kinds.timer) {
    if (asked > 0) from = by = Math.min(Math.max(asked + woken.delay, from), at);
    // If it repeats, it is no request's once that has ended.
    woken.asked = owner?.isOpen ? at : 0;
    if (!owner?.isOpen) woken.owner = undefined;
    if (!owner?.isOpen && woken.repeats) owner = undefined;
  }
  if (woken.socket) namePeer(woken);
  const kind = woken.kind === kinds.worker && owner?.isOpen && asked === 0 ? kinds.spawn : woken.kind;
  facts.write(fact.woke, '', at, lead, from, by, woken.id, kind, idOf(owner));
  tellWoken(woken);
  if (owner?.isOpen) tellAnswer(woken, owner, asked);
  context.follow?.(true);
  if (context.get() !== owner) context.enter(owner);
}

// A tick that a microtask asks for runs once there are no more microtasks. If other ticks
// have run or been asked for meanwhile, there may be more.

function afterMicrotasks() {
  ranSinceDrained = false;
  ownResource(askForTick);
}

const askForTick = () => nextTick(afterTicks);

const afterTicks = hook(() => {
  if (ranSinceDrained) {
    resolved.then(afterMicrotasks);
  } else if (awake) {
    cut(now(), undefined);
    awake = false;
    outer.length = 0;
  }
});

/**
 * @param {number} _id
 * @param {string} type
 * @param {number} _trigger
 * @param {any} resource
 */
function created(_id, type, _trigger, resource) {
  const kind = kindOf(type, resource);
  const maker = sight();
  const origin = sites.created(resource);
  if (kind === undefined) {
    ranSinceDrained = true; // it may be a tick, which has yet to run
    marks.set(resource, maker ?? null);
  } else if (kind === kinds.socket && resource.handle) {
    marks.set(resource, sourceOf(resource.handle, kind)); // http.Agent wraps a handle anew each time that it reuses it
  } else {
    const made = new Source(kind, maker);
    if (maker && isOneCall(kind, type)) made.asked = seen;
    made.call = callOf(type, kind);
    made.origin = origin;
    if (kind === kinds.timer) noteTimer(made, resource);
    marks.set(resource, made);
    tellCreated(made, type, resource);
  }
}

/**
 * @param {Source} made
 * @param {any} timer
 */
function noteTimer(made, timer) {
  const { owner: maker } = made;
  made.delay = timer._idleTimeout;
  made.repeats = timer._repeat !== null;
  const isOfUnitItself = maker?.holdsHooks && (maker.isOpen || maker.ended >= source.woke); // and not of a job that it began
  if (isOfUnitItself && made.delay <= longestSequel && !made.repeats) sequelDue = Math.max(sequelDue, seen + made.delay + timerSlack);
}

/**
 * @param {any} resource
 * @param {ReturnType<typeof marks.get>} mark
 */
function entered(resource, mark) {
  const isNested = outer.length > 0;
  ranSinceDrained = true;
  sites.entered(resource, mark instanceof Source && mark.kind === kinds.socket);
  if (mark === undefined && !awake) {
    const earlier = resource.handle?.getProviderType ? resource.handle : resource; // http.Agent's wrapper, as in created
    mark = sourceOfEarlier(earlier);
  }
  if (!(mark instanceof Source)) {
    outer.push(isNested ? context.get() : undefined);
    if (mark !== undefined) switchTo(mark ?? undefined);
  } else if (isNested || (awake && mark.kind === kinds.worker && mark.asked > 0)) {
    outer.push(context.get());
    switchTo(mark.owner);
    if (mark.kind === kinds.worker && mark.asked > 0) {
      asked = mark.asked; // a pool runs its task's callback in its port's
      if (mark.owner?.isOpen) tellAnswer(mark, mark.owner, asked);
    }
  } else {
    outer.push(undefined);
    // Node reads a request's headers, its body and its end in callbacks of their own.
    if (!awake || mark !== source || mark.kind !== kinds.incoming) wake(mark);
  }
}

function left() {
  const resumed = outer.pop();
  if (outer.length > 0) {
    switchTo(resumed);
  } else if (awake) {
    seen = now();
    leaveDriver();
  }
}

const hooks = new AsyncHook(hook(created), hook(entered), hook(left));

/** @param {boolean} on whether callbacks are followed from now on */
function follow(on) {
  if (on === following) return;
  following = on;
  since = followingSince = now();
  facts.write(fact.following, '', on ? 1 : 0);
  if (on) {
    hooks.enable();
  } else {
    hooks.disable();
    context.follow?.(false);
    context.enter(undefined);
  }
}

onStop(() => follow(false));

/**
 * Gives this callback, and those that bring the body, to a unit that has just begun.
 * @param {import('./units.cjs').Unit} unit
 */
function adopt(unit) {
  const resource = executionAsyncResource();
  const reader = /** @type {any} */ (resource).type === 'HTTPINCOMINGMESSAGE' ? sourceOf(resource, kinds.incoming) : undefined;
  if (reader) reader.owner = unit;
  if (!awake) {
    outer.push(undefined);
    wake(reader ?? new Source(kinds.incoming, unit)); // it was not followed until now
  } else if (source.kind === kinds.incoming && !owner?.isOpen) {
    owner = unit; // the callback has done nothing but read it
  }
  isDriver = false;
  switchTo(unit);
}

/**
 * Has what this callback sets going carry a unit that is not followed, but may soon be.
 * @param {import('./units.cjs').Unit} unit
 */
function carry(unit) {
  if (!following) context.enter(unit);
}

/**
 * Ends a unit's last slice. It is known to have been running, whatever the context says.
 * @param {import('./units.cjs').Unit} unit
 * @param {number} at
 */
function conclude(unit, at) {
  if (!awake) return;
  if (owner !== unit) cut(seen, unit);
  isDriver = false;
  seen = at;
  cut(at, unit);
}

/**
 * Reports whether a driver is writing in answer to a reply, which is part of the same call.
 * @param {Source} socket
 */
function isAnswering(socket) {
  return awake && isDriver && source === socket && sight() === socket.owner && asked > 0;
}

/** @param {typeof tellAnswer} tell is called when a callback answers a unit's call */
function onAnswer(tell) {
  tellAnswer = tell;
}

/**
 * @param {typeof tellCreated} whenCreated is called as the application makes a resource that the loop will call back
 * @param {typeof tellWoken} whenWoken is called as the loop does that, whoever made it
 */
function onResource(whenCreated, whenWoken) {
  tellCreated = whenCreated;
  tellWoken = whenWoken;
}

/**
 * Ends the slice in which the process is exiting.
 * @param {number} at
 */
function finish(at) {
  if (awake) cut(at, undefined);
}

/**
 * Notes that one of the probe's own callbacks has run, which is not on the way to the next.
 * @param {number} at when it ended
 */
function ownCallbackEnded(at) {
  if (!awake) since = at;
}

module.exports = {
  adopt,
  busyTime: () => busy,
  carry,
  conclude,
  finish,
  follow,
  followingSince: () => followingSince,
  isAnswering,
  isFollowing: () => following,
  lastSeen: () => seen,
  leaveDriver,
  onAnswer,
  onResource,
  ownCallbackEnded,
  running: () => (awake ? context.get() : undefined),
  runningSource: () => (awake ? source : undefined),
  sequelDue: () => sequelDue,
  sight,
  switchTo,
};
