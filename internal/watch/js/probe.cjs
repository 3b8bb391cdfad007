// The probe that tuneloop watch preloads into every Node process of a command,
// and into their worker threads. The application must run as it would without
// it, so a probe that cannot start stays silent, and this file keeps to syntax
// that any Node can parse.
'use strict';

const oldestNode = 18;

// Programs that only start the application, by the name of their script.
const launcher =
  /[\\/](np[mx](-cli)?|pnp[mx]|yarn(pkg|-[\d.]+)?|corepack|nodemon|tsx|tsx[\\/]dist[\\/]cli|cross-env|concurrently)(\.[cm]?js)?$/;
const launcherFolder = /[\\/](bin|\.bin|node_modules|\.yarn)[\\/]/;

function isLauncher() {
  const script = process.argv[1] || '';
  const supervises = process.execArgv.some((flag) => /^--watch(-path|=|$)/.test(flag));
  return supervises || (launcher.test(script) && launcherFolder.test(script));
}

function start() {
  const address = process.env.TUNELOOP_PROBE;
  if (!require('node:worker_threads').isMainThread) {
    require('./threads.cjs').introduce();
  } else if (address && !isLauncher()) {
    require('./main.cjs').start(address, process.env.TUNELOOP_PROFILE === 'true');
  }
}

try {
  if (parseInt(process.versions.node, 10) >= oldestNode) start();
} catch (_) {
  // tuneloop tells the user if no process reports.
}
