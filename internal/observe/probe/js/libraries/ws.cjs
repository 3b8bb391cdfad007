// ws 7 and 8: each message to a server is a unit, named by its connection's path. It ends when the listeners return.
'use strict';

const { hook } = require('../guard.cjs');
const { pathOf } = require('../http.cjs');
const { newMark } = require('../marks.cjs');
const units = require('../units.cjs');
const { around, before } = require('../wrap.cjs');

/** @type {ReturnType<typeof newMark<string>>} by the socket */
const names = newMark();

const begin = hook((webSocket) => {
  if (!webSocket._isServer || !webSocket._socket) return undefined;
  // The path of a connection from before attaching is not known.
  return units.begin(names.get(webSocket._socket) ?? 'ws /*', {});
});
const end = hook((unit, status) => unit && units.end(unit, status));

/** @type {Parameters<typeof around>[2]} */
function emit(method, webSocket, args) {
  const unit = args[0] === 'message' ? begin(webSocket) : undefined;
  let status = 500;
  try {
    const result = Reflect.apply(method, webSocket, args);
    status = 200;
    return result;
  } finally {
    if (unit) end(unit, status);
  }
}

/**
 * @param {unknown} _server
 * @param {any[]} args of handleUpgrade
 */
function nameSocket(_server, [request, socket]) {
  names.set(socket, `ws ${pathOf(request.url)}`);
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'ws',
  file: /[\\/]ws[\\/]lib[\\/]websocket(-server)?\.js$/,
  loaded: ({ prototype }) => (prototype?.handleUpgrade ? before(prototype, 'handleUpgrade', nameSocket) : around(prototype, 'emit', emit)),
};
