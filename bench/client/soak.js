// Usage: node --expose-gc soak.js COUNT CONCURRENCY. Applies COUNT different objects, and prints the heap and sockets at each tenth.
import { clients } from "./clients.js";

const [count, concurrency] = process.argv.slice(2).map(Number);
const apply = await clients["gen-applyconfig"]("Deployment");

const samples = [];
let done = 0;
for (let tenth = 1; tenth <= 10; tenth++) {
  const work = async () => {
    while (done < (count * tenth) / 10) await apply(`web-${++done}`, done);
  };
  await Promise.all(Array.from({ length: concurrency }, work));
  globalThis.gc();
  const sockets = process.report.getReport().libuv.filter(({ type }) => type === "tcp").length;
  samples.push({ applies: done, heap: process.memoryUsage().heapUsed, sockets });
}
console.log(JSON.stringify(samples));
