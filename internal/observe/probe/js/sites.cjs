// Finds the line of the application's code that makes a call.
//
// Often that line is on the stack when the call is made. When it is not, one unit of that route is traced: each
// callback that it asks for notes the stack. If that fails too, as with a query that an ORM puts off, traces become
// deep: each promise notes it as well, with that of whatever led to it. tuneloop picks the user's frame out.
//
// Deep traces are the last resort, since V8 never again inlines async functions once promises have been hooked.
'use strict';

const { promiseHooks } = require('node:v8');

const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const { charge, cost, guard, onStop } = require('./guard.cjs');
const { newMark } = require('./marks.cjs');

/**
 * @typedef {object} Place
 * @property {number} id
 * @property {boolean} isFound
 * @property {boolean} isLookedFor on the stack
 * @property {boolean} isRough the line that it has only awaits the call, which a function may have made and returned
 * @property {number} traces how many units have been traced for it
 * @property {number} misses how many of those traces were not deep enough to show its line
 * @property {number} slowCalls
 */
/** @typedef {{ earlier: Origin | undefined, stack?: unknown, isDoubtful: boolean, isShallow: boolean }} Origin one stack, and those that led to it */
/** @typedef {import('./units.cjs').Unit} Unit */

const stackDepth = 40;
/** Tracing takes at most this long in one unit, and this share of the time in all. */
const [longestTrace, traceShare, mostSaved] = [8, 0.001, 60];
/** A kind of unit that takes this long may borrow this much, since advice will want its lines. So may one that has never been traced. */
const [slow, mostBorrowed] = [50, 100];
/** So many units of a kind are traced for a place, since not all may make its call. */
const attempts = 25;
/** Past the first few, they are this far apart, since a call may be made only at times, as when a cache has expired. */
const [quickAttempts, attemptGap] = [5, 250];
/** Only from this one on is a doubtful origin better than none. */
const doubtfulAttempt = 3;
const [slowCall, slowCallsForLine] = [15, 3];
const maxWanted = 1000;
const [mostStacks, mostFrames, enoughOwn] = [150, 250, 16];
/** A frame past either of these is in a bundle, where libraries look like the application. */
const [bundleLine, bundleColumn] = [3000, 300];
const probeFolder = __dirname;

/** @type {ReturnType<typeof newMark<Origin>>} */
const origins = newMark();
/** @type {Map<number, Set<Place>>} by the kind of unit that has been seen to make their calls */
const wanted = new Map();
/** @type {Set<number>} those of them whose last unit was slow */
const slowKinds = new Set();
/** @type {Map<number, number>} the kinds that have been traced, with when each may next be */
const tracedKinds = new Map();
/** @type {{ place: Place, origin: Origin }[]} those that have yet to be reported */
const unread = [];
/** @type {Origin} of code of which only the stack is known, since no trace tells what led to a promise's callback */
const shallow = { earlier: undefined, isDoubtful: false, isShallow: true };
/** @type {{ unit: Unit, left: number, unhook: Function | undefined } | undefined} */
let trace;
let tracesAreDeep = false;
/** @type {Origin | undefined} of the code that is running */
let current;
let saved = mostSaved;
let lastTended = 0;
/** @type {() => Unit | undefined} */
let running = () => undefined;
/** @type {(url: string) => void} */
let metScript = () => {};

/** @type {(id: number) => Place} */
const newPlace = (id) => ({ id, isFound: false, isLookedFor: false, isRough: false, traces: 0, misses: 0, slowCalls: 0 });

/**
 * V8 only formats a stack when it is read.
 * @param {Origin | undefined} earlier
 */
function capture(earlier) {
  /** @type {Origin} */
  const origin = { earlier, isDoubtful: earlier?.isDoubtful ?? false, isShallow: earlier?.isShallow ?? false };
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, 'stackTraceLimit', stackDepth);
  Error.captureStackTrace(origin, capture);
  Reflect.set(Error, 'stackTraceLimit', limit);
  return origin;
}

/**
 * @param {Origin} origin
 * @returns {NodeJS.CallSite[]}
 */
function framesOf(origin) {
  const own = Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace');
  if (!Reflect.defineProperty(Error, 'prepareStackTrace', { configurable: true, value: (/** @type {unknown} */ _, /** @type {unknown} */ frames) => frames })) return [];
  const frames = origin.stack;
  if (own) Reflect.defineProperty(Error, 'prepareStackTrace', own);
  else Reflect.deleteProperty(Error, 'prepareStackTrace');
  if (!Array.isArray(frames)) return [];
  // Below a pool's callback is the code of whoever gave the connection back.
  const handOver = frames.findIndex((frame) => frame.getFunctionName() === 'granting' && fileOf(frame).includes(probeFolder));
  return frames.slice(0, handOver < 0 ? undefined : handOver).filter((frame) => !/^(node:|$)/.test(fileOf(frame)) && !fileOf(frame).includes(probeFolder));
}

/** @type {(frame: NodeJS.CallSite) => string} */
const fileOf = (frame) => frame.getFileName() ?? '';
/** @type {(frame: NodeJS.CallSite) => boolean} */
const isLibrary = (frame) => fileOf(frame).includes('node_modules');
/** @type {(frame: NodeJS.CallSite) => boolean} */
const isPlainlyOwn = (frame) => !isLibrary(frame) && Number(frame.getLineNumber()) < bundleLine && Number(frame.getColumnNumber()) < bundleColumn;

/**
 * Yields the frames that led to a call, the latest first. Those that only await it come
 * after the first of the application's that made it, since V8 has none for a function that returned its promise.
 * @param {Origin} origin
 */
function* framesLeadingTo(origin) {
  /** @type {NodeJS.CallSite[]} */
  const awaiting = [];
  /** @type {Origin | undefined} */
  let next = origin;
  for (let stacks = 0; next && stacks < mostStacks; stacks++) {
    const frames = framesOf(next);
    if (next.isDoubtful || frames.some((frame) => !frame.isAsync() && isPlainlyOwn(frame))) {
      yield* frames;
      yield* awaiting.splice(0);
    } else {
      yield* frames.filter((frame) => !frame.isAsync());
      if (awaiting.length < mostFrames) awaiting.push(...frames.filter((frame) => frame.isAsync()));
    }
    next = next.earlier;
  }
  yield* awaiting;
}

/**
 * @param {Place} place
 * @param {Origin} origin
 */
function report(place, origin) {
  const told = new Set();
  let [libraries, own] = [0, 0];
  for (const frame of framesLeadingTo(origin)) {
    if (told.size === mostFrames || (libraries > 0 && own >= enoughOwn)) return;
    const [file, line, column] = [fileOf(frame), Number(frame.getLineNumber()), Number(frame.getColumnNumber())];
    const key = `${line}:${column}:${file}`;
    if (told.has(key) || file.startsWith('data:')) continue;
    if (isLibrary(frame)) libraries++;
    else own++;
    metScript(file);
    const start = [Number(frame.getEnclosingLineNumber()), Number(frame.getEnclosingColumnNumber())];
    facts.write(fact.frame, `${(frame.getFunctionName() ?? '').slice(0, 200)}\0${file}`, place.id, told.size, line, column, start[0], start[1]);
    told.add(key);
  }
}

/** @param {Origin} origin */
function ownFrameOf(origin) {
  for (const frame of framesLeadingTo(origin)) {
    if (isPlainlyOwn(frame)) return frame;
  }
  return undefined;
}

/**
 * Looks for a place's line the first time that the running code makes its call. It returns the stack if that has one, however rough.
 * @param {Place} place
 */
function lookOnStack(place) {
  if (place.isFound || place.isLookedFor) return undefined;
  const origin = capture(shallow);
  place.isLookedFor = true;
  if (takeShallow(place, origin)) return origin;
  if (!place.isRough) unread.push({ place, origin }); // in a bundle or a package, tuneloop may know the application's code
  return undefined;
}

/**
 * Takes a place's line from an origin that is not deep, and reports whether that has one.
 * @param {Place} place
 * @param {Origin} origin
 */
function takeShallow(place, origin) {
  const own = ownFrameOf(origin);
  if (!own) return false;
  place.isFound = !own.isAsync();
  if (place.isFound || !place.isRough) unread.push({ place, origin });
  place.isRough = !place.isFound;
  return true;
}

/** The stack, if the application's own code is on it, and a key for those lines. */
function ownLine() {
  const from = now();
  const origin = capture(undefined);
  const key = framesOf(origin).filter(isPlainlyOwn).slice(0, 3).map((frame) => `${frame.getLineNumber()}:${fileOf(frame)}`).join();
  cost.tracing += charge(now() - from);
  return key ? { key, origin } : undefined;
}

/**
 * @param {number} id of a place whose line is not sought any further
 * @param {Origin} origin
 */
function tell(id, origin) {
  unread.push({ place: newPlace(id), origin });
}

/** @type {(place: Place) => boolean} */
const isSought = (place) => !place.isFound && (tracesAreDeep || !place.isRough);

/**
 * Has some units of a kind traced, until they show a place's line.
 * @param {Place} place
 * @param {number} kind
 */
function seek(place, kind) {
  if (!isSought(place) || place.traces >= attempts) return;
  if (wanted.size === maxWanted) wanted.clear();
  wanted.set(kind, (wanted.get(kind) ?? new Set()).add(place));
}

/**
 * Takes a place's line from how its call came to be made.
 * @param {Place} place
 * @param {Origin | undefined} origin
 * @param {boolean} isOnStack the code that makes the call is running now
 */
function offer(place, origin, isOnStack) {
  if (place.isFound || !origin || (origin.isDoubtful && (place.isRough || place.traces < doubtfulAttempt))) return;
  const whole = isOnStack ? capture(origin) : origin;
  if (!whole.isShallow) {
    place.isFound = true;
    unread.push({ place, origin: whole });
  } else if (!takeShallow(place, whole) && !place.isRough) {
    place.misses = Math.min(place.misses + 1, place.traces);
  }
}

/**
 * A rough line will do for a call until it is slow enough for advice to name it.
 * @param {Place} place
 * @param {number} wait that is sure not to have been for the loop
 */
function noteWait(place, wait) {
  if (place.isRough && wait >= slowCall && ++place.slowCalls === slowCallsForLine) deepen();
}

function deepen() {
  tracesAreDeep = true;
}

/** Notes the stack, if the running code is being traced. */
function note() {
  if (!trace || running() !== trace.unit) return undefined;
  const from = now();
  const origin = capture(current);
  const took = now() - from;
  cost.tracing += charge(took);
  saved -= took;
  trace.left -= took;
  if (trace.left < 0) endTrace();
  return origin;
}

/** @param {object} resource that the running code has made */
function created(resource) {
  const origin = note();
  if (origin) origins.set(resource, origin);
  return origin;
}

/**
 * @param {object} resource whose callback begins
 * @param {boolean} [isSocket] so it may send what others have queued, whichever line opened it
 */
function entered(resource, isSocket) {
  if (!trace?.unhook) return;
  current = isSocket ? { earlier: origins.get(resource), isDoubtful: true, isShallow: false } : origins.get(resource);
}

/** @param {Origin | undefined} origin that the running code carries on from. The one before is returned. */
function resume(origin) {
  const earlier = current;
  current = origin;
  return earlier;
}

/**
 * Reports whether a unit of a kind would be traced, if it were followed.
 * @param {number} kind
 */
function isWanted(kind) {
  if (trace || !wanted.has(kind) || lastTended < (tracedKinds.get(kind) ?? 0)) return false;
  const mayBorrow = slowKinds.has(kind) || !tracedKinds.has(kind);
  return saved + (mayBorrow ? mostBorrowed : 0) >= longestTrace;
}

/** @param {Unit} unit that has just begun, and is followed */
function consider(unit) {
  const want = isWanted(unit.kind) ? wanted.get(unit.kind) : undefined;
  if (!want) return;
  for (const place of want) {
    if (!isSought(place) || place.traces++ >= attempts) want.delete(place);
  }
  if (want.size === 0) {
    wanted.delete(unit.kind);
    return;
  }
  if (tracedKinds.size === maxWanted) tracedKinds.clear();
  const isUrgent = [...want].some((place) => place.traces < quickAttempts);
  tracedKinds.set(unit.kind, isUrgent ? 0 : lastTended + attemptGap);
  const unhook = tracesAreDeep ? promiseHooks.createHook({ init: guard(created), before: guard(entered) }) : undefined;
  trace = { unit, left: longestTrace, unhook };
  current = tracesAreDeep ? capture(undefined) : shallow;
}

/**
 * @param {number} kind
 * @param {number} took how long a unit of that kind did
 */
function learn(kind, took) {
  if (took >= slow && wanted.has(kind) && slowKinds.size < maxWanted) slowKinds.add(kind);
  else slowKinds.delete(kind);
}

function endTrace() {
  trace?.unhook?.();
  trace = current = undefined;
}

/**
 * Runs at a heartbeat, since reading stacks is slow.
 * @param {number} at
 */
function tend(at) {
  const longestWait = 2000;
  saved = Math.min(mostSaved, saved + traceShare * (at - lastTended));
  lastTended = at;
  if (trace && (!trace.unit.isOpen || at - trace.unit.began > longestWait)) endTrace();
  const next = unread.shift();
  if (next) report(next.place, next.origin);
}

/**
 * @param {typeof running} whoIsRunning
 * @param {typeof metScript} onScript is given the script of each frame
 */
function start(whoIsRunning, onScript) {
  running = whoIsRunning;
  metScript = onScript;
  onStop(endTrace);
}

const origin = () => (trace && running() === trace.unit ? current : undefined);

module.exports = { consider, created, deepen, entered, isWanted, learn, lookOnStack, newPlace, note, noteWait, offer, origin, ownLine, resume, seek, start, tell, tend };
