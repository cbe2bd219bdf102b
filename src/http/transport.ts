/** One HTTP request to an API server. */
export interface TransportRequest {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** From the API's root, already encoded, with any query: `/api/v1/namespaces/prod/configmaps/web?dryRun=All`. */
  readonly path: string;
  /** Names are in lower case. Credentials are the transport's to add. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** A server's reply, whatever its status. */
export interface TransportResponse {
  readonly status: number;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string | readonly string[] | undefined>>;
  readonly body: string;
}

/** A server's reply whose body is still arriving. */
export interface TransportStream extends Omit<TransportResponse, "body"> {
  /** Chunks may end anywhere, even inside a character. Leaving a loop over it closes the connection. */
  readonly body: AsyncIterable<Uint8Array>;
}

/** Carries requests to an API server: the built-in HTTP client, a fake cluster, or your own. */
export interface Transport {
  /** Resolves with any reply, errors included, and rejects only if there was none. It does not retry. */
  request(request: TransportRequest): Promise<TransportResponse>;
  /** As `request`, but resolves once the headers are there, and ends the body when the signal aborts. For watches. */
  stream?(request: TransportRequest): Promise<TransportStream>;
  /** The namespace of objects that name none. Without this method it is `default`. */
  defaultNamespace?(): Promise<string>;
  /** Releases connections. */
  close?(): Promise<void>;
}
