// Forked with CLIENT [PEER_FOLDER]. Each message is a number of new ConfigMaps to apply, and is answered with the usage so far.
import assert from "node:assert";
import { Socket } from "node:net";
import { clients } from "./clients.js";

const [client, folder] = process.argv.slice(2);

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

const nameOf = (round) => `web-${process.pid}-${round}`;
const apply = await clients[client]("ConfigMap", folder);
await apply(nameOf(0), 0);
report();

let round = 0;
process.on("message", async (count) => {
  for (const end = round + count; round < end;) {
    const { metadata } = await apply(nameOf(++round), round);
    assert.equal(metadata.annotations.round, String(round));
  }
  report();
});
// Some peers leave their connections open.
process.on("disconnect", () => process.exit());
