// Tells the user why the probe is not at work. It goes by a file, since the socket may be
// what has failed. Like probe.cjs, it keeps to syntax that any Node can parse.
'use strict';

/**
 * Leaves a line, which obstacles.go reads.
 * @param {string} text
 */
exports.explain = function (text) {
  try {
    require('fs').appendFileSync(require('path').join(__dirname, '..', 'obstacles'), text.split('\n')[0] + '\n');
  } catch (_) {
    // tuneloop still says that no process has reported.
  }
};
