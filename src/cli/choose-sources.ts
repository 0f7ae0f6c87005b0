import type { Config } from "../service/config/schema.js";
import { openSources, type Source } from "../service/sources.js";

/** The source that `--source` names, or without it all of them. */
export function chooseSources(config: Config, name: string | undefined): [Source, ...Source[]] {
  const [first, ...others] = openSources(config).filter((one) => one.name === (name ?? one.name));
  if (first) return [first, ...others];
  throw new Error(`--source: use one of: ${Object.keys(config.sources).join(", ")}`);
}
