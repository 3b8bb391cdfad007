// The probe that tuneloop watch preloads into every Node process of a command,
// and into their worker threads. The application must run as it would without
// it, so a probe that cannot start only tells tuneloop why, and this file keeps
// to syntax that any Node can parse.
'use strict';

const { explain } = require('./explain.cjs');

const oldestNode = 18;

// Programs that only start the application, by the name of their script.
const launcher =
  /[\\/](np[mx](-cli)?|pnp[mx]|yarn(pkg|-[\d.]+)?|corepack|nodemon|tsx|tsx[\\/]dist[\\/]cli|cross-env|concurrently|turbo)(\.[cm]?js)?$/;
const launcherFolder = /[\\/](bin|\.bin|node_modules|\.yarn)[\\/]/;

const pm2 = /[\\/]\.?bin[\\/]pm2$/;
const pm2Starts = /^(start(Or\w+)?|restart|reload|resurrect|scale|serve)$/;

const script = process.argv[1] || '';

function isLauncher() {
  const supervises = process.execArgv.some((flag) => /^--watch(-path|=|$)/.test(flag));
  return supervises || (launcher.test(script) && launcherFolder.test(script));
}

function start() {
  const settings = require('./settings.cjs');
  const preloading = require('./preloading.cjs');
  preloading.withdraw();

  if (!require('node:worker_threads').isMainThread) {
    preloading.passOn();
    require('./threads.cjs').introduce();
  } else if (pm2.test(script) && !process.argv.includes('--no-daemon')) {
    if (process.argv.some((word) => pm2Starts.test(word))) {
      explain("This pm2 command was not run, since pm2's daemon would start the application out of the probe's reach. Use pm2-runtime in place of pm2 start.");
      process.exit(2);
    }
  } else {
    let serves;
    try {
      if (!isLauncher()) serves = require('./main.cjs').start(settings);
    } catch (error) {
      require('./guard.cjs').stop();
      throw error;
    } finally {
      preloading.passOn(serves); // only now, or it would reach the probe's own thread
    }
    const file = preloading.cancelledEnvFile();
    if (file) {
      explain(`Node has ignored the NODE_OPTIONS in ${file}, because the probe's own came first. Start it as node, not by its full path.`);
    }
  }
}

if (parseInt(process.versions.node, 10) < oldestNode) {
  explain('Node ' + process.version + ' is too old for the probe. Use Node ' + oldestNode + ' or later.');
} else {
  try {
    start();
  } catch (error) {
    if (require('worker_threads').isMainThread) explain('The probe could not start, and the process runs without it: ' + error);
  }
}
