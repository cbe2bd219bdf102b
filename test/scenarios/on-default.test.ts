import { describeScenariosOn } from "./all.js";

describeScenariosOn(undefined);
