module.exports = (ms) => {
  for (const end = performance.now() + ms; performance.now() < end; );
};
