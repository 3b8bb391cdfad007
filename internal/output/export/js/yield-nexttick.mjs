/**
 * Lets other promises and nextTick callbacks run, but no timer or I/O.
 * @returns {Promise<void>}
 */
function pause() {
  return new Promise((resolve) => process.nextTick(resolve));
}

export { pause };
