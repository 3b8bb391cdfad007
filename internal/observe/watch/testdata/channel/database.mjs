// pg's own pool, with no database behind it.
import { EventEmitter } from 'node:events';
import pg from 'pg';

export const database = { open: 0 };

class Client extends EventEmitter {
  _queryable = true;

  connect(callback) {
    database.open++;
    setImmediate(callback);
  }

  end(callback) {
    database.open--;
    setImmediate(callback);
  }
}

export const pgPool = (max) => new pg.Pool({ Client, max, idleTimeoutMillis: 0 });
