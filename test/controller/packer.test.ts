import { expect, test } from "vitest";
import { Packer } from "../../src/controller/packer.js";
import type { ClusterObject } from "../../src/index.js";

const large = Array.from({ length: 50_000 }, (_, index) => `é${index}`).join();
const objects = ["a", "😀 \ud800 \0", large].map((text) => ({ data: { text } }) as unknown as ClusterObject);

test.for([0, 2])("every object comes back as it was, with object %i as the dictionary", (first) => {
  const packer = new Packer();
  packer.pack(objects[first]!);
  expect(objects.map((object) => packer.unpack(packer.pack(object)))).toEqual(objects);
});
