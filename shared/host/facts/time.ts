import { type Detection, type ReadText, rowsOf } from "./detector.ts";

const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);

/** In the machine's own time zone, as cron is. */
export function detectTime(read: ReadText, now = new Date()): Detection {
  const weekday = WEEKDAYS[now.getDay()] ?? "";
  return {
    facts: {
      time: {
        unix: Math.floor(now.getTime() / 1000),
        utc: now.toISOString().replace(/\.\d+Z$/, "Z"),
        year: now.getFullYear(),
        month: now.getMonth() + 1,
        day: now.getDate(),
        weekday,
        hour: now.getHours(),
        minute: now.getMinutes(),
        uptime_seconds: Math.floor(Number(rowsOf(read("/proc/uptime"))[0]?.[0] ?? 0)),
      },
    },
    classes: [
      MONTHS[now.getMonth()] ?? "",
      weekday,
      `day${twoDigits(now.getDate())}`,
      `hr${twoDigits(now.getHours())}`,
    ],
  };
}

/** Returns a function that makes this process adopt the machine's time zone, if that has changed since the last call. */
export function followTimeZone(read: ReadText): () => void {
  let known = read("/etc/localtime");
  return () => {
    const current = read("/etc/localtime");
    if (current === known) return;
    known = current;
    // Node looks the zone up once, and again whenever TZ is set or deleted.
    const { TZ } = process.env;
    if (TZ === undefined) delete process.env.TZ;
    else process.env.TZ = TZ;
  };
}

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}
