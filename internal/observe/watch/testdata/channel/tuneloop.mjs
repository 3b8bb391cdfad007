// Plays tuneloop's part, on the socket that channel_node_test.go joins to standard
// input and output.
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** What the probe last said of the knobs. */
export let live = { knobs: {} };
export let hungUp = false;
let changes = 0;

createInterface({ input: process.stdin })
  .on('line', (line) => (live = JSON.parse(line).live ?? live))
  .on('close', () => (hungUp = true));

export async function until(condition) {
  for (const deadline = Date.now() + 40_000; !condition(); await sleep(2)) {
    if (Date.now() > deadline) throw new Error(`Waited in vain for ${condition}, with ${JSON.stringify(live)}`);
  }
}

export function send(settings) {
  writeSync(1, JSON.stringify({ change: ++changes, settings }) + '\n');
}

/** Sends a change, and waits until the loop has applied it. */
export async function turn(settings) {
  send(settings);
  await until(() => live.applied === changes);
}
