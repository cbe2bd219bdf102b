import { describeScenariosOn } from "./all.js";

describeScenariosOn("1.21.2");
