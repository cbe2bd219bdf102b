export { poll as waitFor } from "../../src/testing/real/poll.js";
