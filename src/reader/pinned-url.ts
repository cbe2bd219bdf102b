// In a file of its own since it is public, and users' compilers may lack Node's types.

/** A URL whose content is known. It is fetched once, and then read from a cache with no network. */
export interface PinnedUrl {
  /** Starts with `http://` or `https://`. */
  readonly url: string;
  /** Of the content, in hexadecimal, as `sha256sum` prints it. */
  readonly sha256: string;
}
