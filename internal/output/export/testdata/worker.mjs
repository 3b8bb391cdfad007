import { workerData } from 'piscina';

// While the test says so, a worker that is starting gets no further than this.
const { starting } = workerData;
Atomics.add(starting, 0, 1);
Atomics.wait(starting, 1, 1);

// A task may hold its worker until the test lets go, fail its first attempts, or
// crash. It returns its place in the order of work.
export default function ({ shared, hold, failures = 0, crash }) {
  const order = Atomics.add(shared, 0, 1);
  if (hold) Atomics.wait(shared, 1, 0);
  if (order < failures) {
    if (crash) process.exit(1);
    throw new Error('unlucky');
  }
  return order;
}

export function nothing() {}
