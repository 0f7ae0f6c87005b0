import { expect, test } from "vitest";
import { dueTime } from "../../src/calls/due-time.js";
import { storeOptionsOf } from "../../src/service/config/store-options.js";
import { testConfig } from "../support/journal.js";

const office = {
  working_hours: { "Mon-Fri": "9:00-13:00, 14:00–18:00" },
  holidays: ["2027-01-18", "01-19"],
};

test.each([
  ["with no calendar", {}, "2027-01-16T23:50+01:00", "2027-01-17T00:05+01:00"],
  ["within a shift", office, "2027-01-14T10:00+01:00", "2027-01-14T10:15+01:00"],
  ["before opening", office, "2027-01-14T03:00+01:00", "2027-01-14T09:15+01:00"],
  ["across lunch", office, "2027-01-14T12:50+01:00", "2027-01-14T14:05+01:00"],
  ["just at closing", office, "2027-01-14T17:45+01:00", "2027-01-14T18:00+01:00"],
  ["across a weekend and holidays", office, "2027-01-15T17:55+01:00", "2027-01-20T09:10+01:00"],
  [
    "across the change to summer time",
    { working_hours: { sun: "9-18" } },
    "2027-03-27T12:00+01:00",
    "2027-03-28T09:15+02:00",
  ],
  [
    "on a night shift",
    { working_hours: { fri: "22:00-06:00" } },
    "2027-01-15T23:55+01:00",
    "2027-01-16T00:10+01:00",
  ],
  [
    "with holidays alone",
    { holidays: "01-01" },
    "2026-12-31T23:55+01:00",
    "2027-01-02T00:10+01:00",
  ],
])("a task is due %s", (_, tasks, missedAt, dueAt) => {
  const { rules } = storeOptionsOf(testConfig({ timezone: "Europe/Berlin", tasks }));
  expect(new Date(dueTime(Date.parse(missedAt), rules.dueInMs, rules.calendar))).toEqual(
    new Date(dueAt),
  );
});

test.each([
  ["America/Los_Angeles", "2027-01-15T17:00-08:00", "2027-01-15T17:15-08:00"],
  ["America/Los_Angeles", "2027-01-15T17:55-08:00", "2027-01-20T09:10-08:00"],
  ["Pacific/Auckland", "2027-01-15T09:00+13:00", "2027-01-15T09:15+13:00"],
  ["Pacific/Auckland", "2027-01-18T09:00+13:00", "2027-01-20T09:15+13:00"],
])("days are those of %s, where UTC has another date (%s)", (timezone, missedAt, dueAt) => {
  const { rules } = storeOptionsOf(testConfig({ timezone, tasks: office }));
  expect(dueTime(Date.parse(missedAt), rules.dueInMs, rules.calendar)).toBe(Date.parse(dueAt));
});
