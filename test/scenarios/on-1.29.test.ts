import { describeScenariosOn } from "./all.js";

describeScenariosOn("1.29.4");
