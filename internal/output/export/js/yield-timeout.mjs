/**
 * Gives the loop back for a millisecond or so.
 * @returns {Promise<void>}
 */
function pause() {
  return new Promise((resolve) => setTimeout(resolve, 0));
}

export { pause };
