import { setTimeout as sleep } from 'node:timers/promises';

// Counts itself in shared[0], stays until shared[1] is set, and returns its place in the order of work.
export function hold({ shared }) {
  const order = Atomics.add(shared, 0, 1);
  Atomics.wait(shared, 1, 0);
  return order;
}

// Counts its own runs, at its ID.
export async function count({ runs, id, ms }) {
  Atomics.add(runs, id, 1);
  await sleep(ms);
  return id;
}
