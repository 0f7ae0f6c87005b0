import { Agent } from "undici";
import { setUpAndDeliver } from "../../crm/delivery/deliver.js";
import { Sender, type SenderOptions } from "../../crm/delivery/sender.js";
import { createHttpClient } from "../../crm/http-client.js";
import { CHANNEL_TIMEOUT_MS, type Channel, openChannels } from "../alerts/channels.js";
import { readSalt } from "../salt.js";
import { type Chat, type Post, waitForPause } from "./chat.js";
import { reportPosts } from "./report-posts.js";
import { nextTaskPost } from "./task-posts.js";

/** Tells a chat what is due, one request at a time, until the duty ends. */
export async function deliverMessages(
  parts: Omit<Chat, "salt" | "channel" | "sender">,
  options: SenderOptions,
): Promise<void> {
  const salt = await readSalt(options.store);
  const dispatcher = new Agent();
  const post = createHttpClient({ timeoutMs: CHANNEL_TIMEOUT_MS }, dispatcher, options.duty);
  const [channel] = openChannels(parts.settings, options.destination.name, post) as [Channel];
  const chat = { ...parts, salt, channel, sender: new Sender(options, 1) };
  await setUpAndDeliver(options, () => keepPosting(chat, options.duty.signal)).finally(() =>
    dispatcher.destroy(),
  );
}

async function keepPosting(chat: Chat, signal: AbortSignal): Promise<void> {
  const { settings, sender, paces } = chat;
  const { store, destination, intervals } = sender;
  const nextReport =
    settings.when === "report" ? await reportPosts(chat, settings.every) : undefined;
  const nextPost = async (): Promise<Post | undefined> =>
    (await nextTaskPost(chat)) ?? nextReport?.();
  // The tasks may change while the rate limit is waited out, so the message is chosen after that.
  const postInTurn = paces.reduceRight<Post>(
    (inner, pace) => () => pace.run(inner, signal),
    async () => (await nextPost())?.(),
  );

  await waitForPause(chat, signal);
  // All scheduled messages are looked at again, because `when` or `after` may have changed.
  await store.releaseScheduled(destination, Number.MAX_SAFE_INTEGER);
  let releasedAt = performance.now();
  while (!sender.isOver) {
    if (performance.now() - releasedAt >= intervals.retry) {
      releasedAt = performance.now();
      await store.releaseScheduled(destination, Date.now());
    }
    await (sender.maySend && (await nextPost()) ? postInTurn() : sender.rest());
  }
}
