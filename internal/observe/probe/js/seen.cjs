// Remembers the latest GET requests, for tuneloop to repeat. They leave the process only if the user asks for that.
'use strict';

const most = 100;
const firstError = 400;

/** @type {({ url: string, headers: string[], server: import('node:net').Server | undefined } | undefined)[]} */
const latest = new Array(most).fill(undefined);
let count = 0;

/**
 * @param {any} request Node's, which has just been answered
 * @param {number} status
 */
function note({ method, originalUrl, url, rawHeaders, socket, httpVersionMajor }, status) {
  if (method !== 'GET' || status >= firstError || httpVersionMajor !== 1 || socket?.encrypted) return;
  latest[count++ % most] = { url: String(originalUrl ?? url), headers: rawHeaders, server: socket?.server };
}

const list = () => latest.flatMap((request) => (request ? { url: request.url, headers: request.headers, port: Object(request.server?.address()).port } : []));

module.exports = { list, note };
