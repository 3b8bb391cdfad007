// Usage: node service.cjs orm|graphql PORT. It prints its process ID and its URL.
// PORT is that of a stand-in for the database, which sends back whatever it gets.
'use strict';

const { EventEmitter } = require('node:events');
const { connect } = require('node:net');

const express = require('express');

const [kind, databasePort] = process.argv.slice(2);
const ids = Array.from({ length: 20 }, (_, id) => id + 1);

/** As much of pg's client as Sequelize uses. */
class Client extends EventEmitter {
  connection = new EventEmitter();
  #socket = connect(Number(databasePort), '127.0.0.1').setNoDelay();

  /** @param {() => void} connected */
  connect(connected) {
    this.#socket.once('connect', connected);
  }

  /**
   * @param {string} _sql
   * @param {(error: null, result: object) => void} [answer]
   */
  query(_sql, answer) {
    const rows = ids.map((id) => ({ id, title: `Ticket ${id}`, open: id % 2 === 0 }));
    if (!answer) return Promise.resolve({ rows: [] });
    this.#socket.once('data', () => answer(null, { rows, rowCount: rows.length })).write('?');
    return undefined;
  }

  /** @param {() => void} ended */
  end(ended) {
    this.#socket.end(ended);
  }
}

/** A page of three queries in a row. */
function orm() {
  const { DataTypes, Sequelize } = require('sequelize');
  const dialectModule = { Client, types: { getTypeParser() {} } };
  const sequelize = new Sequelize({ dialect: 'postgres', dialectModule, databaseVersion: '15.0.0', logging: false, pool: { max: 10 } });
  const Ticket = sequelize.define('Ticket', { title: DataTypes.STRING, open: DataTypes.BOOLEAN });
  return async () => [await Ticket.findByPk(1), await Ticket.findAll({ where: { open: true }, limit: 20 }), await Ticket.findAll({ where: { id: ids } })];
}

/** A query with some hundreds of asynchronous resolvers. */
function graphql() {
  const { buildSchema, execute, parse } = require('graphql');
  const schema = buildSchema('type Note { id: Int, text: String } type Ticket { id: Int, notes: [Note] } type Query { tickets: [Ticket] }');
  const document = parse('{ tickets { id notes { id text } } }');
  const notes = async () => ids.slice(0, 5).map((id) => ({ id, text: async () => `Note ${id}` }));
  const rootValue = { tickets: async () => ids.map((id) => ({ id, notes })) };
  return async () => execute({ schema, document, rootValue });
}

const answer = kind === 'orm' ? orm() : graphql();
const server = express()
  .get('/tickets/:id', async (_request, response) => response.json(await answer()))
  .listen(0, '127.0.0.1', () => console.log(`serving ${process.pid} http://127.0.0.1:${Object(server.address()).port}/tickets/7`));
