// Publishes an HTTP/2 server's requests as Node does an HTTP/1 server's. The
// channels are the probe's own, so that no other subscriber is surprised.
'use strict';

const { channel } = require('node:diagnostics_channel');

const started = channel('tuneloop.http2.request.start');
const finished = channel('tuneloop.http2.response.finish');

/** @type {WeakSet<object>} */
const followed = new WeakSet();

/**
 * @param {object} request has a method and a URL
 * @param {import('node:http2').ServerHttp2Stream} stream
 */
function publish(request, stream) {
  started.publish({ request, socket: stream });
  stream.once('close', () => {
    // A stream that ends with no answer is found by its being destroyed, as a socket is.
    if (stream.headersSent && !stream.aborted) finished.publish({ request, response: { statusCode: stream.sentHeaders?.[':status'] } });
  });
}

/** @param {import('node:http2').Http2Server} server */
function follow(server) {
  if (followed.has(server)) return;
  followed.add(server);
  // A listener for requests would turn on the compatibility API, which frameworks use.
  if (server.listenerCount('request') > 0) {
    server.prependListener('request', (request) => {
      if (request.httpVersionMajor === 2) publish(request, request.stream);
    });
  } else {
    server.prependListener('stream', (stream, headers) => {
      publish({ method: headers[':method'] ?? '', url: headers[':path'] ?? '' }, stream);
    });
  }
}

module.exports = { finished, follow, started };
