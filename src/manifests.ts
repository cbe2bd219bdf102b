export { InputError, type Problem } from "./reader/input-error.js";
export { loadManifests, parseManifests, type ParseManifestsOptions } from "./reader/load-manifests.js";
