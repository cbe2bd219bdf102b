import type { Transport, TransportRequest } from "../../src/http/transport.js";

export interface RawReply {
  readonly status: number;
  /** Parsed if it is JSON, else the text. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests reach into replies freely
  readonly body: any;
  readonly text: string;
}

/** Sends a request as it is, past the applier and its encoding, retries and errors. */
export type Send = (method: string, path: string, body?: object | string, contentType?: string) => Promise<RawReply>;

export function sendTo(transport: Transport): Send {
  return async (method, path, body, contentType = "application/json") => {
    const {
      status,
      headers,
      body: text,
    } = await transport.request({
      method: method as TransportRequest["method"],
      path,
      headers: { "user-agent": "test", ...(body !== undefined && { "content-type": contentType }) },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const isJson = String(headers["content-type"]).includes("json");
    return { status, body: isJson && text ? JSON.parse(text) : text, text };
  };
}
