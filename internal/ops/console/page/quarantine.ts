import { call } from "./api";
import {
  button,
  confirmDialog,
  keyedList,
  type Live,
  make,
  panel,
  setText,
  singleClick,
  toast,
} from "./dom";
import { actionButton, entry, entryList, subjectOf, textField } from "./entries";
import { count, date, worldLink } from "./format";
import type { Listing, ParkedPost, QuarantinedItem, StoredEvent } from "./responses";
import { badge, constant } from "./table";

/** The target and the texts of a pair of Retry and Drop buttons. */
interface RetryOrDrop {
  target: { world?: string; item?: string; post?: string; all?: boolean };
  /**
   * The message to show after a retry. If it is "", as for an unreadable event, there is no Retry.
   */
  retried: string;
  /** The title, the subject and the warning of the dialog that comes before a drop. */
  question: string;
  subject: string;
  warning: string;
}

function retryAndDropButtons(
  { target, retried, question, subject, warning }: RetryOrDrop,
  refresh: () => void,
): HTMLElement {
  const suffix = target.all ? " all" : "";
  const retry = () => call("retry", target).then(() => retried);
  const drop = () =>
    confirmDialog(
      question,
      `Drop${suffix}`,
      [make("p", "id long", subject), make("p", {}, warning)],
      async () => {
        await call("drop", target).finally(refresh);
        toast("Dropped.");
      },
    );
  return make(
    "span",
    "tools",
    retried && actionButton(`Retry${suffix}`, retry, refresh),
    singleClick(button(`Drop${suffix}`, drop, "danger")),
  );
}

const eventText = ({ event, value }: StoredEvent) =>
  event ? `${event} ${JSON.stringify(value)}` : "";

const unreadable = "This build cannot read its event.";

const isUnreadable = ({ sort, event }: QuarantinedItem) =>
  !event && !["sector", "entity", "call"].includes(sort);

const truncationNote = ({ rows, matched }: Listing<unknown>) =>
  matched > rows.length ? `Showing ${count(rows.length)} of ${count(matched)}.` : "";

function itemButtons(item: QuarantinedItem, refresh: () => void): HTMLElement {
  const target = { world: item.world, item: item.item };
  if (item.sort === "entity" || item.sort === "call") {
    // These items hold no data to drop. They only block code from running.
    const unblock = () =>
      call("retry", target).then(() => "It may run again. If it fails, it comes back here.");
    return actionButton("Let it run again", unblock, refresh);
  }
  const options = {
    target,
    retried: isUnreadable(item) ? "" : "Retried, and it worked.",
    question: `Drop this ${item.sort}`,
    subject: `${item.code} in ${item.world}\n${eventText(item) || item.about}`,
    warning:
      item.sort === "sector"
        ? "The sector stays without what its handler would have made."
        : "It is deleted for good, and its handler never gets it.",
  };
  return retryAndDropButtons(options, refresh);
}

const itemEntry = (first: QuarantinedItem, refresh: () => void) =>
  entry<QuarantinedItem>(
    [
      badge((item) => item.sort),
      textField("id code", (item) => item.code),
      textField("id dim", subjectOf),
      textField("id dim", (item) => item.about),
      textField("dim", (item) => `since ${date(item.since)}`),
    ],
    constant(itemButtons(first, refresh)),
    textField("long problem", (item) => item.reason, "p"),
    textField("long id", (item) => (isUnreadable(item) ? unreadable : eventText(item)), "p"),
  );

type WorldItems = [world: string, items: QuarantinedItem[]];

function worldGroup(world: string, refresh: () => void): Live<WorldItems> {
  const options = {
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
  const heading = make("header", {}, name, retryAndDropButtons(options, refresh));
  return [
    make("div", { className: "group", role: "group", ariaLabel: world }, heading, list),
    ([, items]) => show(items),
  ];
}

/** Groups items by world. It sorts by name, since the server's order changes with the counts. */
function byWorld(items: QuarantinedItem[]): WorldItems[] {
  const worlds = [...new Set(items.map((item) => item.world))].sort();
  return worlds.map((world) => [world, items.filter((item) => item.world === world)]);
}

/** The panel that lists what the open worlds have in quarantine. */
export function quarantinePanel(refresh: () => void): Live<Listing<QuarantinedItem>> {
  const groups = make("div");
  const note = make("p", "note");
  const show = keyedList<WorldItems>(
    groups,
    ([world]) => world,
    ([world]) => worldGroup(world, refresh),
  );
  const update = (items: Listing<QuarantinedItem>) => {
    show(byWorld(items.rows));
    setText(
      note,
      items.matched ? truncationNote(items) : "No open world has anything in quarantine.",
    );
  };
  return [panel("Quarantine", [], groups, note), update];
}

function postEntry(first: ParkedPost, refresh: () => void): Live<ParkedPost> {
  const options = {
    target: { post: first.post },
    retried: first.event && "Sent again. If it fails, it comes back here.",
    question: "Drop this post",
    subject: `To ${first.to}\n${eventText(first)}`,
    warning: "It is deleted for good, with whatever it carries. Its sender does not get it back.",
  };
  return entry<ParkedPost>(
    [
      textField("id code", (post) => `to ${post.to}`),
      textField("id dim", (post) => `from ${post.from || "outside"}`),
      textField("id dim", (post) => post.sender && `player ${post.sender}`),
    ],
    constant(retryAndDropButtons(options, refresh)),
    textField("long problem", (post) => post.reason, "p"),
    textField("long id", (post) => eventText(post) || unreadable, "p"),
  );
}

/** The panel that lists parked posts, which could be neither handled nor returned. */
export function parkedPanel(refresh: () => void): Live<Listing<ParkedPost>> {
  const options = {
    target: { all: true },
    retried: "Sent again. Those that fail come back here.",
    question: "Drop all parked posts",
    subject: "",
    warning: "Every parked post is deleted for good, listed or not, with whatever it carries.",
  };
  const tools = retryAndDropButtons(options, refresh);
  tools.hidden = true;
  const note = make("p", "note");
  const [list, show] = entryList<ParkedPost>(
    ({ post }) => post,
    (post) => postEntry(post, refresh),
  );
  const update = (posts: Listing<ParkedPost>) => {
    show(posts.rows);
    tools.hidden = posts.matched === 0;
    setText(note, posts.matched ? truncationNote(posts) : "No post is parked.");
  };
  return [panel("Parked posts", [tools], list, note), update];
}
