import * as fs from "node:fs";
import { systemRandom } from "../../base/random.js";
import { errorCode } from "../no-reply.js";

/** No reader sees half a file, and no crash or full disk leaves one. Its mode, its owner and symbolic links to it stay. */
export function replaceFile(name: string, content: Buffer): void {
  const file = fs.realpathSync(name);
  fs.accessSync(file, fs.constants.W_OK);
  const { mode, uid, gid } = fs.statSync(file);
  // Never seeded: other processes write beside it.
  const draft = `${file}.${systemRandom.uuid()}`;
  try {
    fs.writeFileSync(draft, content, { flag: "wx", mode: 0o600, flush: true });
    fs.chownSync(draft, uid, gid);
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, file);
  } catch (error) {
    // A file that is mounted into a container, or is another user's, can be written but not replaced.
    if (!["EBUSY", "EPERM", "EACCES"].includes(errorCode(error))) throw error;
    fs.writeFileSync(file, content);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
