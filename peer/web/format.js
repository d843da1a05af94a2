// Formatters that return plain strings.

export const STATUS_LABELS = {
  done: "Finished",
  wanted: "Want to try",
  in_progress: "In progress",
  abandoned: "Gave up",
  dismissed: "Not interested",
  unknown: "Unknown shelf",
};

const CARRIER_LABELS = {
  https: "directly",
  "iroh-direct": "directly",
  "iroh-relay": "through the relay",
  mailbox: "through the shared folder",
};
const DATE_FORMAT = new Intl.DateTimeFormat([], { dateStyle: "medium" });
const SECONDS_BY_UNIT = { day: 86400, hour: 3600, minute: 60 };

export const formatCount = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const formatRating = (rating) => (rating ? `${Number(rating.toFixed(2))}★` : "no stars");
export const formatDate = (time) => DATE_FORMAT.format(new Date(time));
export const capitalise = (text) => text.replace(/^./u, (initial) => initial.toUpperCase());
export const getMemberName = ({ name, peer }) => name ?? `Member ${peer.slice(0, 6)}`;
export const getTitle = ({ title, item }) => title || item;

export function formatAge(time) {
  const age = (Date.now() - new Date(time)) / 1000;
  const [unit, seconds] = Object.entries(SECONDS_BY_UNIT).find(([, seconds]) => age >= seconds) ?? [];
  return unit ? `${formatCount(Math.floor(age / seconds), unit)} ago` : "just now";
}

export const formatContact = ({ last_heard, carrier }) =>
  last_heard
    ? `Last heard ${formatAge(last_heard)}, ${CARRIER_LABELS[carrier] ?? "through other members"}`
    : "Not heard from yet";

export function formatWithdrawal(withdrawal) {
  if (!withdrawal?.members) return null;
  const { confirmed, members, issued } = withdrawal;
  const reach = `${confirmed} of ${formatCount(members, "member")}`;
  const remainder = confirmed < members ? " The others get it when they are next online." : "";
  return `What you last took back, ${formatAge(issued)}, has reached ${reach}.${remainder}`;
}
