import { describe } from "vitest";
import { describeBehaviour } from "./behaviour.js";
import { Stage } from "./stage.js";

describe("an operator on the fake", { tags: ["slow"] }, () => describeBehaviour(() => Stage.on()));
