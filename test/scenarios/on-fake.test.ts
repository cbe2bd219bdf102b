import { test } from "vitest";
import { scenarios, titled } from "./all.js";
import { World } from "./world.js";

test.for(scenarios.filter((scenario) => !scenario.realOnly).map(titled))("on the fake, %s", async ([, scenario]) => {
  await scenario.run(await World.onFake());
});
