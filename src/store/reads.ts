// Operations that only read. A service runs them on a thread of their own, where no webhook waits.

export { listAlerts, listIncidents } from "./alerts/incidents.js";
export { countHeartbeats, readEventMix } from "./alerts/source-health.js";
export { findCallFacts, listHeardCalls } from "./backfill/known-calls.js";
export { readBackfill } from "./backfill/sources.js";
export { readSetting } from "./db/settings.js";
export { readCrmLinks } from "./delivery/chats.js";
export { needsAccount } from "./delivery/destinations.js";
export { listFailedChanges, readDelivery, readDestinations } from "./delivery/state.js";
export {
  listOpenRecords,
  readClientRecords,
  readContacts,
  readDueChanges,
  readKnownTasks,
  readOpenRecords,
  readOwedClients,
  readReachedCalls,
  readSnapshots,
} from "./delivery/take.js";
export { countIdConflicts } from "./inbox/id-conflicts.js";
export { listEvents, readEventBody } from "./inbox/list-events.js";
export { readSourceActivity } from "./inbox/source-activity.js";
export { listCallEvents, readWithRelatives } from "./journal/call-events.js";
export { readCallStory } from "./reports/call-story.js";
export { findClientCalls, listCalls, listSetAsideCalls } from "./reports/list-calls.js";
export { countOpenTasks, listTasks, readTask } from "./reports/list-tasks.js";
export { readReport } from "./reports/report.js";
export { readStatus } from "./reports/status.js";
export { readTrends } from "./reports/trends.js";
export { findOldCalls, findOldTasks } from "./retention/prune.js";
export { listRefusals, readTraffic, summarizeRefusals } from "./webhooks/requests.js";
