// pg's own pool, over connections to a backend that answers any query after ms.
const { EventEmitter } = require('node:events');
const net = require('node:net');
const { Pool } = require('pg');
const { backend } = require('./drive.cjs');

exports.pgPool = async (ms, options) => {
  const port = await backend(ms);
  class Client extends EventEmitter {
    _queryable = true;

    connect(callback) {
      this.stream = net.connect(port, '127.0.0.1', callback);
    }

    query(text, _values, callback) {
      this.stream.once('data', () => callback(null, { rows: [] })).write(text);
    }

    end() {
      this.stream.destroy();
    }
  }
  return new Pool({ Client, ...options });
};
