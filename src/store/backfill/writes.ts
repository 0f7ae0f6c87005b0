export { markIdsProved, saveCheck, setUpSources } from "./sources.js";
export { pauseTurns, takeTurn } from "./turns.js";
