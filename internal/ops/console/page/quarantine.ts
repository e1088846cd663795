import type { HeldEvent, Listing, ParkedPost, QuarantinedItem } from "./answers";
import { call } from "./api";
import { ask, button, follow, type Live, make, panel, setText, singleClick, toast } from "./dom";
import { actionButton, entry, entryList, field, subjectOf } from "./entries";
import { count, date, worldLink } from "./format";
import { badge, fixed } from "./table";

/** What a pair of Retry and Drop buttons is for. */
interface Release {
  target: { world?: string; item?: string; post?: string; all?: boolean };
  /** What the operator is told after a retry, or "" if there is nothing to retry because the event cannot be read. */
  retried: string;
  /** The title, the subject and the warning of the dialog that comes before a drop. */
  question: string;
  subject: string;
  warning: string;
}

function releaseButtons({ target, retried, question, subject, warning }: Release, refresh: () => void): HTMLElement {
  const suffix = target.all ? " all" : "";
  const retry = () => call("retry", target).then(() => retried);
  const drop = () =>
    ask(question, `Drop${suffix}`, [make("p", "id long", subject), make("p", {}, warning)], async () => {
      await call("drop", target).finally(refresh);
      toast("Dropped.");
    });
  return make(
    "span",
    "tools",
    retried && actionButton(`Retry${suffix}`, retry, refresh),
    singleClick(button(`Drop${suffix}`, drop, "danger")),
  );
}

const eventText = ({ event, value }: HeldEvent) => (event ? `${event} ${JSON.stringify(value)}` : "");

const unreadable = "This build cannot read its event.";

const isUnreadable = ({ sort, event }: QuarantinedItem) => !event && !["sector", "entity", "call"].includes(sort);

const shortfall = ({ rows, matched }: Listing<unknown>) =>
  matched > rows.length ? `Showing ${count(rows.length)} of ${count(matched)}.` : "";

function itemButtons(item: QuarantinedItem, refresh: () => void): HTMLElement {
  const target = { world: item.world, item: item.item };
  if (item.sort === "entity" || item.sort === "call") {
    // These hold no data, and only keep code from running.
    const lift = () => call("retry", target).then(() => "It may run again. If it fails, it comes back here.");
    return actionButton("Let it run again", lift, refresh);
  }
  const release = {
    target,
    retried: isUnreadable(item) ? "" : "Retried, and it worked.",
    question: `Drop this ${item.sort}`,
    subject: `${item.code} in ${item.world}\n${eventText(item) || item.about}`,
    warning:
      item.sort === "sector"
        ? "The sector stays without what its handler would have made."
        : "It is deleted for good, and its handler never gets it.",
  };
  return releaseButtons(release, refresh);
}

const itemEntry = (first: QuarantinedItem, refresh: () => void) =>
  entry<QuarantinedItem>(
    [
      badge((item) => item.sort),
      field("id code", (item) => item.code),
      field("id dim", subjectOf),
      field("id dim", (item) => item.about),
      field("dim", (item) => `since ${date(item.since)}`),
    ],
    fixed(itemButtons(first, refresh)),
    field("long problem", (item) => item.reason, "p"),
    field("long id", (item) => (isUnreadable(item) ? unreadable : eventText(item)), "p"),
  );

type WorldItems = [world: string, items: QuarantinedItem[]];

function worldGroup(world: string, refresh: () => void): Live<WorldItems> {
  const release = {
    target: { world, all: true },
    retried: "Retried all of them.",
    question: "Drop all that is quarantined",
    subject: world,
    warning:
      "Every event that this world has in quarantine is deleted for good, listed or not. Blocked code runs again.",
  };
  const [list, show] = entryList<QuarantinedItem>(
    ({ item }) => item,
    (item) => itemEntry(item, refresh),
  );
  const name = make("h3", {}, make("a", { href: worldLink(world) }, world));
  const heading = make("header", {}, name, releaseButtons(release, refresh));
  return [make("div", { className: "group", role: "group", ariaLabel: world }, heading, list), ([, its]) => show(its)];
}

/** The worlds are in order of name, since the server's order changes with their counts. */
function byWorld(items: QuarantinedItem[]): WorldItems[] {
  const worlds = [...new Set(items.map((item) => item.world))].sort();
  return worlds.map((world) => [world, items.filter((item) => item.world === world)]);
}

/** What the open worlds have in quarantine. */
export function quarantinePanel(refresh: () => void): Live<Listing<QuarantinedItem>> {
  const groups = make("div");
  const note = make("p", "note");
  const show = follow<WorldItems>(
    groups,
    ([world]) => world,
    ([world]) => worldGroup(world, refresh),
  );
  const update = (items: Listing<QuarantinedItem>) => {
    show(byWorld(items.rows));
    setText(note, items.matched ? shortfall(items) : "No open world has anything in quarantine.");
  };
  return [panel("Quarantine", [], groups, note), update];
}

function postEntry(first: ParkedPost, refresh: () => void): Live<ParkedPost> {
  const release = {
    target: { post: first.post },
    retried: first.event && "Sent again. If it fails, it comes back here.",
    question: "Drop this post",
    subject: `To ${first.to}\n${eventText(first)}`,
    warning: "It is deleted for good, with whatever it carries. Its sender does not get it back.",
  };
  return entry<ParkedPost>(
    [
      field("id code", (post) => `to ${post.to}`),
      field("id dim", (post) => `from ${post.from || "outside"}`),
      field("id dim", (post) => post.sender && `player ${post.sender}`),
    ],
    fixed(releaseButtons(release, refresh)),
    field("long problem", (post) => post.reason, "p"),
    field("long id", (post) => eventText(post) || unreadable, "p"),
  );
}

/** The stored posts that could be neither handled nor returned. */
export function parkedPanel(refresh: () => void): Live<Listing<ParkedPost>> {
  const release = {
    target: { all: true },
    retried: "Sent again. Those that fail come back here.",
    question: "Drop all parked posts",
    subject: "",
    warning: "Every parked post is deleted for good, listed or not, with whatever it carries.",
  };
  const tools = releaseButtons(release, refresh);
  tools.hidden = true;
  const note = make("p", "note");
  const [list, show] = entryList<ParkedPost>(
    ({ post }) => post,
    (post) => postEntry(post, refresh),
  );
  const update = (posts: Listing<ParkedPost>) => {
    show(posts.rows);
    tools.hidden = posts.matched === 0;
    setText(note, posts.matched ? shortfall(posts) : "No post is parked.");
  };
  return [panel("Parked posts", [tools], list, note), update];
}
