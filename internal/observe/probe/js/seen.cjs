// Remembers the latest GET requests, for tuneloop to repeat. They leave the process only if the user asks for that.
'use strict';

const most = 100;
const firstError = 400;
/** Each is kept for at least this long. If a busy service replaced them faster, V8 would move every request to the old generation. */
const shortestStay = 2000;

/** @type {({ at: number, url: string, headers: string[], server: import('node:net').Server | undefined } | undefined)[]} */
const latest = new Array(most).fill(undefined);
let count = 0;

/**
 * @param {any} request Node's, which has just been answered
 * @param {number} status
 * @param {number} at
 */
function note(request, status, at) {
  const oldest = latest[count % most];
  if (oldest && at - oldest.at < shortestStay) return;
  const { method, originalUrl, url, rawHeaders, socket, httpVersionMajor } = request;
  if (method !== 'GET' || status >= firstError || httpVersionMajor !== 1 || socket?.encrypted) return;
  latest[count++ % most] = { at, url: String(originalUrl ?? url), headers: rawHeaders, server: socket?.server };
}

const list = () => latest.flatMap((request) => (request ? { url: request.url, headers: request.headers, port: Object(request.server?.address()).port } : []));

module.exports = { list, note };
