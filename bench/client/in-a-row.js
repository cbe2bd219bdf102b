// Usage: node in-a-row.js CLIENT KIND COUNT [PEER_FOLDER]. Prints the cost of an apply in each thousand, as JSON.
import assert from "node:assert";
import { Socket } from "node:net";
import { clients } from "./clients.js";

const BATCH = 1000;
const [client, kind, count, folder] = process.argv.slice(2);

let connections = 0;
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  connections++;
  return connect.apply(this, args);
};

async function cpuMilliseconds(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const name = `web-${process.pid}`;
let apply;
const start = await cpuMilliseconds(async () => {
  apply = await clients[client](kind, folder);
  await apply(name, 0);
});
let round = 0;
async function batch() {
  for (const end = round + BATCH; round < end;) {
    assert.equal((await apply(name, ++round)).metadata.annotations.round, String(round));
  }
}
const each = [];
while (round < Number(count)) each.push((await cpuMilliseconds(batch)) / BATCH);
// Some peers leave their connections open.
process.stdout.write(JSON.stringify({ start, each, connections }), () => process.exit());
