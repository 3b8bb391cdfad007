// HTTP/1.1, as node:http, undici and fetch write it. A call is named by its method and its host.
'use strict';

const { kindOfPath } = require('../budget.cjs');

const start = /^([A-Z]{3,10}) ([^\s?]+)\S* HTTP\/1\.1\r\n(?:[^\r]+\r\n)*?[Hh]ost: ([\w.:[\]-]+)\r\n/;

/** @type {import('../sockets.cjs').Protocol} */
module.exports = {
  read(chunk) {
    const [, method, path, host] = (typeof chunk === 'string' && start.exec(chunk)) || [];
    return method ? [{ name: `${method} ${host}`, protocol: 'http', shape: String(kindOfPath(path)), isLoose: true }] : [];
  },
};
