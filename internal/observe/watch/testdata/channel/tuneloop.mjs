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
  .on('line', (line) => read(JSON.parse(line)))
  .on('close', () => (hungUp = true));

/** Each pool's name, size, and the leases that are running and waiting, by its number. */
export const pools = [];
const poolOfLease = new Map();

function read(message) {
  live = message.live ?? live;
  const bytes = new Uint8Array(Buffer.from(message.facts, 'base64')).buffer;
  for (let at = 0; at < bytes.byteLength; ) {
    const [head, a, b, c, d] = new Float64Array(bytes, at, 8);
    const text = Buffer.from(bytes, at + 64, 2 * (head >> 8)).toString('utf16le');
    at += 64 + 8 * Math.ceil(text.length / 4);
    const [queue, asked, granted, released] = [10, 11, 12, 13].map((kind) => kind === head % 256);
    if (queue) pools[a] = Object.assign(pools[a] ?? { running: 0, waiting: 0 }, { name: text, size: b });
    if (asked) poolOfLease.set(b, pools[c]).get(b).waiting++;
    if (granted) poolOfLease.get(b).waiting--;
    if (granted && !d) poolOfLease.get(b).running++;
    if (released) poolOfLease.get(b).running--;
  }
}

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
