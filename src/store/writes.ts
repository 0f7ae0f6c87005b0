// Operations that write. A service runs them on the thread that stores webhooks, so each is brief.

export * from "./activity/writes.js";
export { appendEvents } from "./append-events.js";
export * from "./backfill/writes.js";
export { closeTask } from "./journal/close-task.js";
export { foldInbox } from "./journal/fold-inbox.js";
export { holdLease, releaseLease } from "./leases.js";
export * from "./outbox/writes.js";
export { writeSetting } from "./settings.js";
export * from "./upkeep/writes.js";
