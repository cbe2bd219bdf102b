// Forked with CLIENT KIND [PEER_FOLDER]. Each message is a number of applies to make, and is answered with the usage so far.
import assert from "node:assert";
import { Socket } from "node:net";
import { clients } from "./clients.js";

const [client, kind, folder] = process.argv.slice(2);

let connections = 0;
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  connections++;
  return connect.apply(this, args);
};

const before = process.cpuUsage();
function report() {
  const { user, system } = process.cpuUsage(before);
  process.send({ milliseconds: (user + system) / 1000, connections });
}

const name = `web-${process.pid}`;
const apply = await clients[client](kind, folder);
await apply(name, 0);
report();

let round = 0;
process.on("message", async (count) => {
  for (const end = round + count; round < end;) {
    assert.equal((await apply(name, ++round)).metadata.annotations.round, String(round));
  }
  report();
});
// Some peers leave their connections open.
process.on("disconnect", () => process.exit());
