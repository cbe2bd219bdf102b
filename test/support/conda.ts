export { cachePath, findInstaller, install } from "../../src/testing/real/conda.js";
