import { expect, test } from "vitest";
import type { Message } from "../doubles/pbx/fake-pbx.js";
import { zadarma } from "../doubles/pbx/zadarma.js";
import { gatewayFor, inEveryOrder, sendAll } from "./gateway.js";
import { CLIENT, storyOf } from "./stories.js";

const url_token = "0123456789abcdef";
const end = zadarma.tell(storyOf("a missed call")).at(-1) as Message;

test("echoes as plain text, up to a limit", async () => {
  const gateway = gatewayFor(zadarma);
  const echo = (word: string) =>
    gateway.receive({ method: "GET", suffix: `?zd_echo=${encodeURIComponent(word)}`, body: "" });
  expect(await echo("<b>1</b>")).toMatchObject({
    status: 200,
    body: "<b>1</b>",
    headers: { "content-type": "text/plain; charset=utf-8" },
  });
  expect((await echo("x".repeat(257))).status).toBe(400);
  expect((await gateway.receive({ body: "zd_echo=42" })).body).toBe("42");
  expect(gateway.stored.size).toBe(0);
});

test("with url_token, takes nothing at any other URL", async () => {
  const gateway = gatewayFor(zadarma, { url_token });
  for (const suffix of [
    "",
    "/",
    "/0123456789abcdeX",
    `/${url_token}/more`,
    `?${url_token}`,
    "?zd_echo=1",
  ]) {
    expect(await gateway.send({ ...end, suffix })).toMatchObject({
      status: 401,
      refusal: "signature_url_token",
    });
  }
  expect((await gateway.send({ ...end, suffix: `/${url_token}/` })).status).toBe(200);
  expect(JSON.stringify([...gateway.stored.values()])).not.toContain(url_token);
});

/** Sends a missed call as a multipart form, filled up to this many fields. */
async function sendMultipart(fields = 0, filler = "filler") {
  const gateway = gatewayFor(zadarma);
  const { headers, body } = gateway.sign(end);
  const data = new FormData();
  for (const [name, value] of new URLSearchParams(body)) data.set(name, value);
  for (let count = [...data].length; count < fields; count++) data.set(filler + count, "");
  const multipart = new Response(data);
  const type = multipart.headers.get("content-type") ?? "";
  const { status } = await gateway.receive({
    headers: { ...headers, "content-type": type },
    body: await multipart.text(),
  });
  return { status, calls: gateway.calls() };
}

test.each([0, 200])("reads a multipart form (filled up to %i fields)", async (fields) => {
  expect((await sendMultipart(fields)).calls).toMatchObject([
    { client: CLIENT, outcome: "missed" },
  ]);
});

test("refuses a multipart form of too many fields, or with too long a header", async () => {
  expect(await sendMultipart(201)).toEqual({ status: 401, calls: [] });
  expect(await sendMultipart(50, "x".repeat(512))).toEqual({ status: 401, calls: [] });
});

test("an answer wins over one extension's end, and over an end that names nobody", async () => {
  const messages = zadarma.tell(storyOf("an answered call"));
  const nameless = {
    data: { ...messages.at(-1)?.data, internal: undefined, last_internal: undefined },
  };
  const loser = { data: { ...end.data, internal: "102" } };
  const gateway = await sendAll(gatewayFor(zadarma), [...messages.slice(0, -1), nameless, loser]);
  expect(inEveryOrder(gateway)).toMatchObject([
    [{ outcome: "answered", duration: 42, agent: "101" }],
  ]);
});

test("an inbound call that is forwarded to a test number is kept, and stays inbound", async () => {
  const mobile = "+79995550000";
  const { pbx_call_id, call_start } = end.data;
  const forward = { pbx_call_id, call_start, destination: mobile, disposition: "no answer" };
  const messages = ["NOTIFY_OUT_START", "NOTIFY_OUT_END"].map((event) => ({
    data: { event, ...forward },
  }));
  const gateway = await sendAll(gatewayFor(zadarma, {}, { test_numbers: [mobile] }), [
    ...messages,
    end,
  ]);
  expect(inEveryOrder(gateway)).toMatchObject([
    [{ direction: "inbound", client: CLIENT, outcome: "missed" }],
  ]);
});

test("an extension that calls is no client", async () => {
  const gateway = await sendAll(gatewayFor(zadarma), [{ data: { ...end.data, caller_id: "102" } }]);
  expect(gateway.calls()).toMatchObject([{ direction: "internal", client: null }]);
});

test.each(["0", "101"])("an outbound call whose caller_id is %s has no line", async (caller_id) => {
  const messages = zadarma.tell(storyOf("an outbound call that reaches the client"));
  const gateway = await sendAll(
    gatewayFor(zadarma),
    messages.map(({ data }) => ({ data: { ...data, caller_id } })),
  );
  expect(inEveryOrder(gateway)).toMatchObject([
    [{ direction: "outbound", client: CLIENT, agent: "101", line: null }],
  ]);
});

test("an answer by the extension 0 is the greeting's", async () => {
  const greeted = { disposition: "answered", duration: 7, internal: "0", last_internal: "0" };
  const gateway = await sendAll(gatewayFor(zadarma), [{ data: { ...end.data, ...greeted } }]);
  expect(gateway.calls()).toMatchObject([{ outcome: "missed", agent: null }]);
});
