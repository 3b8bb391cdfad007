/**
 * Gives the loop back, so that timers and I/O can run.
 * @returns {Promise<void>}
 */
function pause() {
  return new Promise((resolve) => setImmediate(resolve));
}

export { pause };
