// Has another process send it the signal that its first argument names. With a second, it listens for that.
const { exec } = require('node:child_process');

const [signal, listens] = process.argv.slice(2);
const waiting = setTimeout(() => console.log('lived on'), 60_000);
if (listens) {
  process.once(`SIG${signal}`, () => {
    console.log('heard', signal);
    clearTimeout(waiting);
  });
}
setTimeout(() => exec(`kill -${signal} ${process.pid}`), 200);
