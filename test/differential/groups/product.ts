import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** `PRODUCT` names a built checkout to test in place of this one. */
const folder = process.env.PRODUCT;
const built = (entry: string) => import(pathToFileURL(join(resolve(folder!), "dist/src", entry)).href);

const main: typeof import("gen-applyconfig") = await (folder ? built("index.js") : import("gen-applyconfig"));
const controller: typeof import("gen-applyconfig/controller") = await (folder
  ? built("controller.js")
  : import("gen-applyconfig/controller"));

export const { createApplier, unstructured } = main;
export const { createOperator } = controller;

/** A release from before `deleteData` and this meaning of `adopt` gets neither, so it is judged by its defaults alone. */
export const HAS_OPTIONS = "ApplyAllError" in main;
