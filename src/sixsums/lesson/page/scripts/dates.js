// Dates as exact days since 1970-01-01.

import { Fraction } from "./fraction.js";

export const DAY = 86_400_000;

// The days of a date such as 2025-03-01 or 2025-03-01 14:30, or null if the text is none.
export function typedDate(text) {
  const [, day, minute = "00:00", second = ":00"] = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?$/.exec(text) ?? [];
  const moment = new Date(`${day}T${minute}${second}Z`);
  // The 30th of February would be taken for a day in March.
  return day && moment.toJSON()?.startsWith(day) ? new Fraction(BigInt(moment.getTime()), BigInt(DAY)) : null;
}

export function dateText(days) {
  const moment = new Date(Math.round(days * 86_400) * 1000).toJSON() ?? "";
  return moment.replace(".000Z", "").replace("T00:00:00", "").replace("T", " ");
}
