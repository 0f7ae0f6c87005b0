import {
  DESTINATION_KINDS,
  type DestinationKind,
  kindOf,
} from "../../store/outbox/destination-names.js";
import type { DestinationHealth } from "./facts.js";

/** What can be wrong with any destination. */
export interface DestinationProblemValues {
  held: Pick<DestinationHealth, "name" | "cause" | "remedy">;
  behind: Pick<DestinationHealth, "name" | "cause" | "waiting" | "lagMs">;
  retrying: Pick<DestinationHealth, "name" | "cause">;
  failed: Pick<DestinationHealth, "name" | "failed">;
}

/** The same under each code that users see, such as `crm_held` and `forward_held`. */
export type ByCode<Some> = {
  [Suffix in keyof Some & string as `${DestinationKind}_${Suffix}`]: Some[Suffix];
};

export function byCode<Some extends object>(
  some: Some,
  kinds: readonly DestinationKind[] = DESTINATION_KINDS,
): ByCode<Some> {
  const entries = kinds.flatMap((kind) =>
    Object.entries(some).map(([suffix, value]) => [`${kind}_${suffix}`, value]),
  );
  return Object.fromEntries(entries);
}

type Found = {
  [Suffix in keyof DestinationProblemValues]: DestinationProblemValues[Suffix] | false;
};

/** One that `wasBehind` stays so until its lag is half the limit, so that it alerts only once. */
export function checkDestination(
  { name, state, cause, remedy, waiting, failed, lagMs }: DestinationHealth,
  limitMs: number,
  wasBehind: boolean,
): Partial<ByCode<Found>> {
  const isBehind = wasBehind ? lagMs > limitMs / 2 : lagMs > limitMs && state !== "held";
  const found: Found = {
    held: state === "held" && { name, cause, remedy },
    behind: isBehind && { name, cause, waiting, lagMs },
    retrying: state === "retrying" && !isBehind && { name, cause },
    failed: failed > 0 && { name, failed },
  };
  return byCode(found, [kindOf(name)]);
}
