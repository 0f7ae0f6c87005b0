import { wallClock } from "../../providers/common/wall-clock.js";
import { CRM } from "../../store/outbox/destination-names.js";
import { maskNumbers } from "../log.js";
import type { HealthFacts } from "./facts.js";

/** A destination within an English sentence. */
export function destinationText(name: string): string {
  return name === CRM ? "the CRM" : name;
}

/** On its own, or within a Russian sentence, where neither form is declined. */
export function destinationTitle(name: string): string {
  return name === CRM ? "CRM" : name;
}

export function faultsText(calls: HealthFacts["setAsideCalls"]): string {
  return calls.map(({ id, fault }) => `${id} (${maskNumbers(fault)})`).join(", ");
}

export function timeText(time: number): string {
  return `${wallClock(time, "UTC")} UTC`;
}
