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
