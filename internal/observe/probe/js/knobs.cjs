// Generated from the knob table: go test ./internal/observe/account -update
'use strict';

module.exports = [
  { pattern: /^priority\.aging$/su, least: 0, most: 3600000, isWhole: false },
  { pattern: /^priority\.mix\.critical$/su, least: 0, most: 1000000000, isWhole: false },
  { pattern: /^priority\.mix\.high$/su, least: 0, most: 1000000000, isWhole: false },
  { pattern: /^priority\.mix\.normal$/su, least: 0, most: 1000000000, isWhole: false },
  { pattern: /^priority\.mix\.low$/su, least: 0, most: 1000000000, isWhole: false },
  { pattern: /^loop\.chunk_size$/su, least: 1, most: 1000000000, isWhole: true },
  { pattern: /^loop\.chunk_time$/su, least: 0, most: 3600000, isWhole: false },
  { pattern: /^loop\.chunks_per_turn$/su, least: 0, most: 10000, isWhole: true },
  { pattern: /^loop\.yield$/su, words: ['immediate', 'timeout', 'microtask', 'nexttick'] },
  { pattern: /^loop\.concurrency$/su, least: 0, most: 1000000, isWhole: true },
  { pattern: /^loop\.queue_limit$/su, least: 1, most: 1000000, isWhole: true },
  { pattern: /^loop\.shed_lag$/su, least: 0, most: 3600000, isWhole: false },
  { pattern: /^pool\.size$/su, least: 1, most: 256, isWhole: true },
  { pattern: /^pool\.queue_limit$/su, least: 0, most: 1000000, isWhole: true },
  { pattern: /^resource\..{1,200}\.size$/su, least: 1, most: 10000, isWhole: true },
  { pattern: /^task\..{1,200}\.concurrency$/su, least: 0, most: 1000000, isWhole: true },
];
