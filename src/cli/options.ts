export const DEFAULT_CONFIG = "ringhook.yaml";

/** What every command accepts, and `--json` for those that print data. */
export interface CommonOptions {
  readonly config: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}
