import type { Failure, Failures, Game, Quarantine } from "./answers";
import { call, Refusal, repeat } from "./api";
import { type Live, make, panel, setText } from "./dom";
import { actionButton, entry, entryList, field, subjectOf } from "./entries";
import { count, date, kindOf } from "./format";
import { parkedPanel, quarantinePanel } from "./quarantine";
import { badge, fixed } from "./table";

export const failuresLink = "#/failures";

const pagePeriodMs = 2000;
/** The other pages ask seldom, since each world with something in quarantine has to list it. */
const counterPeriodMs = 20_000;

/** How many things wait for an operator, by the latest answers. The header shows their sum. */
const waiting = { worldsAndCores: 0, itemsAndPosts: 0 };
const counter = make("span", { className: "badge counter", hidden: true, title: "Waiting for an operator" });

function showWaiting(): void {
  const total = waiting.worldsAndCores + waiting.itemsAndPosts;
  counter.hidden = total === 0;
  setText(counter, count(total));
}

async function fetchFailures(): Promise<Failures> {
  const answer = await call("failures");
  waiting.worldsAndCores = answer.stopped.length + answer.lostCores;
  showWaiting();
  return answer;
}

async function fetchQuarantine(): Promise<Quarantine> {
  const answer = await call("quarantine");
  waiting.itemsAndPosts = answer.items.matched + answer.posts.matched;
  showWaiting();
  return answer;
}

/** The count beside the link in the header. The page of failures keeps it up to date while that is open. */
export function failureCounter(life: AbortSignal): HTMLElement {
  repeat(life, 1000, async () => {
    if (location.hash !== failuresLink) await Promise.allSettled([fetchFailures(), fetchQuarantine()]);
    return counterPeriodMs;
  });
  return counter;
}

export function reopenButton(world: string, refresh: () => void): HTMLElement {
  const reopen = async () => {
    await call("reopen", { world });
    fetchFailures().catch(() => {}); // This is only for the count in the header.
    return `${world} may run again. If it fails as before, it is stopped again.`;
  };
  return actionButton("Reopen", reopen, refresh);
}

function lostCoresText(cores: number): string {
  if (cores === 0) return "";
  const lost = cores === 1 ? "1 core is" : `${count(cores)} cores are`;
  return `${lost} lost to game code that cannot be stopped. Health checks fail until this server is restarted.`;
}

function stoppedPanel(refresh: () => void): Live<string[]> {
  const [list, show] = entryList<string>(
    (world) => world,
    (world) => entry([badge(() => "stopped"), fixed(make("b", "field", world))], fixed(reopenButton(world, refresh))),
  );
  const note = make("p", "note");
  const update = (worlds: string[]) => {
    show(worlds.toSorted());
    setText(note, worlds.length ? "" : "No world is stopped.");
  };
  return [panel("Stopped worlds", [], list, note), update];
}

/** A failure with a key that stays the same when it happens again. */
type KeyedFailure = Failure & { key: string };

/**
 * The server gives the latest failure at each place in the code, so the key is made of what says where that is. It
 * leaves out the world's key, the player and the text, and the addresses in the stack.
 */
function withKeys(failures: Failure[]): KeyedFailure[] {
  const taken = new Set<string>();
  return failures.map((failure) => {
    const lines = failure.stack.match(/\.go:\d+/g)?.slice(0, 6);
    let key = [kindOf(failure.world), failure.code, failure.kind, lines].join(" ");
    while (taken.has(key)) key += "+";
    taken.add(key);
    return { ...failure, key };
  });
}

function stack(): Live<Failure> {
  const text = make("pre", "id");
  const element = make("details", {}, make("summary", {}, "Stack"), text);
  const update = (failure: Failure) => {
    element.hidden = !failure.stack;
    setText(text, failure.stack);
  };
  return [element, update];
}

const times = (n: number) => (n === 1 ? "once," : `${count(n)} times, last`);

const failureEntry = () =>
  entry<Failure>(
    [
      badge((failure) => failure.kind),
      field("id code", (failure) => failure.code),
      field("id dim", (failure) => `in ${failure.world}`),
      field("id dim", subjectOf),
    ],
    field("dim", (failure) => `${times(failure.count)} ${date(failure.last, "medium")}`),
    field("long problem", (failure) => failure.text, "p"),
    field("", (failure) => failure.outcome, "p"),
    stack(),
  );

function recentPanel(): Live<Failure[]> {
  const [list, show] = entryList<KeyedFailure>(({ key }) => key, failureEntry);
  const note = make("p", "note");
  let shown: string[] = [];
  const update = (failures: Failure[]) => {
    const rows = withKeys(failures);
    if (list.querySelector("details[open]")) {
      // A stack that is being read stays where it is, so the rows keep their order and new ones go last.
      const place = ({ key }: KeyedFailure) => (shown.includes(key) ? shown.indexOf(key) : shown.length);
      rows.sort((a, b) => place(a) - place(b));
    }
    shown = rows.map(({ key }) => key);
    show(rows);
    setText(note, rows.length ? "" : "No game code has failed since the server started.");
  };
  return [panel("Recent failures", [], list, note), update];
}

export function failuresPage(game: Game, life: AbortSignal): HTMLElement[] {
  const refresh = () => {
    refreshFailures();
    refreshQuarantine();
  };
  const lostCores = make("p", { className: "warning", role: "alert" });
  const unlisted = make("p", { className: "warning", role: "alert" });
  const [stopped, showStopped] = stoppedPanel(refresh);
  const [quarantine, showItems] = quarantinePanel(refresh);
  const [parked, showPosts] = parkedPanel(refresh);
  const [recent, showRecent] = recentPanel();

  const refreshFailures = repeat(life, pagePeriodMs, async () => {
    const answer = await fetchFailures();
    setText(lostCores, lostCoresText(answer.lostCores));
    showStopped(answer.stopped);
    showRecent(answer.failures);
  });
  // This call needs the store and the worlds to answer. The rest of the page goes on while they do not.
  const refreshQuarantine = repeat(life, pagePeriodMs, async () => {
    try {
      const { items, posts } = await fetchQuarantine();
      setText(unlisted, "");
      showItems(items);
      showPosts(posts);
    } catch (error) {
      if (!(error instanceof Refusal) || error.status === 0) throw error;
      setText(unlisted, `The quarantine and the parked posts cannot be listed: ${error.message}`);
    }
  });

  const scope = game.clustered ? "Parked posts are the whole cluster's. All else here is this node's alone." : "";
  return [lostCores, make("p", "dim", scope), stopped, unlisted, quarantine, parked, recent];
}
