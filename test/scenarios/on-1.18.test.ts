import { describeScenariosOn } from "./all.js";

describeScenariosOn("1.18.8");
