// The probe's clock. Every time in the probe is in milliseconds on the main thread's.
'use strict';

const { performance } = require('node:perf_hooks');

/** It is bound now, before the application can install fake timers. */
const now = performance.now.bind(performance);

module.exports = { now };
