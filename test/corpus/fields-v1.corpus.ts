import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decodeFieldsV1, encodeFieldsV1 } from "../../src/fieldpath/fields-v1.js";
import { CORPUS } from "./corpus-files.js";

test.each(["endpointsset.json", "nodeset.json", "podset.json"])("the FieldsV1 of %s round-trips", (name) => {
  const document = JSON.parse(readFileSync(join(CORPUS, "fieldsets", name), "utf8"));
  expect(encodeFieldsV1(decodeFieldsV1(document))).toEqual(document);
});
