import { setImmediate as endOfTurn } from "node:timers/promises";
import { CUT_OFF } from "../chain/endpoint.js";
import { refuseBody } from "../chain/read-body.js";
import type { Reply } from "../chain/webhook.js";
import type { Body } from "./route-chain.js";

/** A `Response` refuses even an empty body with these. */
const BODILESS = [204, 205, 304];

export async function readRequest(request: Request): Promise<Body> {
  const { bodyUsed, body, headers } = request;
  if (bodyUsed || body?.locked) return "consumed";
  const announced = refuseBody(Number(headers.get("content-length")));
  if (announced) return announced;

  const chunks: Uint8Array[] = [];
  let length = 0;
  try {
    // A refused body is not cancelled: that would close the connection before the reply is sent.
    const reader = body?.getReader();
    for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
      length += read.value.length;
      const refusal = refuseBody(length, chunks.push(read.value));
      if (refusal) return refusal;
    }
  } catch {
    return CUT_OFF;
  }
  // Requests cost less if they go on together. `waitAtGate` does that with one timer for all, which
  // a serverless runtime may drop when its request is cancelled. So here each has its own.
  await endOfTurn();
  return Buffer.concat(chunks);
}

/** Path and query. */
export function targetOf({ url }: Request): string {
  return url.slice(url.indexOf("/", url.indexOf("//") + 2));
}

export function responseOf({ status, headers, body }: Reply): Response {
  return new Response(BODILESS.includes(status) ? null : body, { status, headers });
}
