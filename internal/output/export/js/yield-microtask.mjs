/**
 * Lets other promises run, but no timer or I/O.
 * @returns {Promise<void>}
 */
function pause() {
  return Promise.resolve();
}

export { pause };
