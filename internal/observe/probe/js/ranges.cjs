// The settings that may be changed in a running process, by their keys in a scenario.
// Nothing else reaches the application. Durations are in milliseconds.
'use strict';

/** @typedef {{ allows: (value: unknown) => boolean, allowed: string, most?: number }} Range */

/** @type {(least: number, most: number) => Range} */
const whole = (least, most) => ({
  allows: (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
  allowed: `a whole number from ${least} to ${most}`,
  most,
});

/** @type {(most: number) => Range} */
const upTo = (most) => ({
  allows: (value) => typeof value === 'number' && value >= 0 && value <= most,
  allowed: `a number from 0 to ${most}`,
  most,
});

/** @type {(...words: unknown[]) => Range} */
const oneOf = (...words) => ({ allows: (value) => words.includes(value), allowed: `one of ${words.join(', ')}` });

const maxQueue = 1_000_000;
const hour = 3_600_000;

/** @type {[RegExp, Range][]} */
const ranges = [
  [/^resource\.\w{1,51}\.size$/, whole(1, 10_000)],
  [/^pool\.size$/, whole(1, 256)],
  [/^(pool\.queue_limit|loop\.concurrency|task\..{1,200}\.concurrency)$/su, whole(0, maxQueue)],
  [/^(priority\.aging|loop\.chunk_time|loop\.shed_lag)$/, upTo(hour)],
  [/^priority\.mix\.(critical|high|normal|low)$/, upTo(1e9)],
  [/^loop\.chunk_size$/, whole(1, 1e9)],
  [/^loop\.chunks_per_turn$/, whole(0, 10_000)],
  [/^loop\.queue_limit$/, whole(1, maxQueue)],
  [/^loop\.yield$/, oneOf('immediate', 'timeout', 'microtask', 'nexttick')],
];

/** @param {string} key */
const rangeOf = (key) => ranges.find(([pattern]) => pattern.test(key))?.[1];

module.exports = { rangeOf };
