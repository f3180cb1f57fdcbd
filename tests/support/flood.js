// flood.js stall|junk PATH|PORT COUNT [FROM]: keeps that many connections to a socket, or a port on loopback, until it is
// killed. `stall` sends a byte a second that never makes a request; `junk` sends seeded noise. It prints "full" once all
// have been tried, and "refused" when the first is closed on it.
import { connect } from 'node:net';

const [kind, target, count, localAddress] = process.argv.slice(2);
const where = /^\d+$/.test(target) ? { host: '127.0.0.1', port: Number(target), localAddress } : { path: target };
let seed = 1;
let tried = 0;
let wasRefused = false;

const random = () => (seed = (seed * 48271) % 2147483647);

function noise() {
  const bytes = Buffer.from(Array.from({ length: 4 + (random() % 3000) }, () => random() % 256));
  if (random() % 2) bytes.writeUInt32BE(bytes.length - 4);
  return bytes;
}

function hold() {
  const socket = connect(where);
  const trickle = setInterval(() => socket.write('G'), 1000);
  socket.write(kind === 'junk' ? noise() : where.port === 6841 ? 'GET /' : Buffer.from([0, 0, 4, 0]));
  socket.resume().on('error', () => {});
  socket.on('close', () => {
    clearInterval(trickle);
    if (!wasRefused) console.log('refused');
    wasRefused = true;
    setTimeout(hold, kind === 'junk' ? 50 : 3000);
  });
  if (++tried === Number(count)) console.log('full');
}

for (let i = 0; i < Number(count); i++) hold();
