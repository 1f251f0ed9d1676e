// Runs Node 26 tests against a throw-away Sheaf. Copy this file beside your tests.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { createInterface } = require('node:readline');

/** Gives the server's `address`, and `stop`, which also removes its store. */
exports.startSheaf = async () => {
  const server = spawn(process.env.SHEAF ?? 'sheaf', ['serve', '--ephemeral', '--port', '0'],
    { stdio: ['ignore', 'pipe', 'inherit'] });
  await once(server, 'spawn');
  const ended = once(server, 'exit');
  const stop = async () => {
    server.kill();
    await ended;
  };
  // Its first line is "listening on 127.0.0.1:PORT".
  for await (const line of createInterface(server.stdout)) {
    return { address: `mongodb://${line.split(' ').at(-1)}`, stop };
  }
  throw new Error('sheaf serve ended before it listened');
};
