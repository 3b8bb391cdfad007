// What the peers' workers do.
'use strict';

const { setTimeout: sleep } = require('node:timers/promises');

/** @param {number} ms */
function spin(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

/** @param {{ cpu: number, wait: number }} request */
async function serve({ cpu, wait }) {
  spin(cpu);
  if (wait > 0) await sleep(wait);
}

function nothing() {}

module.exports = { spin, serve, nothing };
