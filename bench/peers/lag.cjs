// The p99 of an idle process's lag, in milliseconds: lag.cjs SECONDS.
// Lag is taken as tuneloop takes it: for each instant of a 10 ms grid, how long
// until a timer ran.
'use strict';

const { monitorEventLoopDelay } = require('node:perf_hooks');

const interval = 10;
const samples = (Number(process.argv[2]) * 1000) / interval;
/** @type {number[]} */
const lags = [];
let due = performance.now() + interval;

function probe() {
  const now = performance.now();
  for (; due <= now; due += interval) lags.push(now - due);
  if (lags.length < samples) {
    setTimeout(probe, Math.ceil(due - now));
    return;
  }
  lags.sort((a, b) => a - b);
  console.log(lags[Math.ceil(0.99 * lags.length) - 1]);
}

// tuneloop's loop runs a model of this timer too.
monitorEventLoopDelay({ resolution: interval }).enable();
probe();
