import { CallError, call, poll } from "./api";
import { type Live, make, panel, setText } from "./dom";
import { actionButton, entry, entryList, subjectOf, textField } from "./entries";
import { count, date, kindOf } from "./format";
import { parkedPanel, quarantinePanel } from "./quarantine";
import type { Failure, Failures, Game, Quarantine } from "./responses";
import { badge, constant } from "./table";

export const failuresLink = "#/failures";

const pagePeriodMs = 2000;
/** Other pages poll rarely, since each poll makes every world with a quarantine list it. */
const counterPeriodMs = 20_000;

/** How many things need an operator's attention. The header shows the sum. */
const needAttention = { worldsAndCores: 0, itemsAndPosts: 0 };
const counter = make("span", {
  className: "badge counter",
  hidden: true,
  title: "Waiting for an operator",
});

function updateCounter(): void {
  const total = needAttention.worldsAndCores + needAttention.itemsAndPosts;
  counter.hidden = total === 0;
  setText(counter, count(total));
}

async function fetchFailures(): Promise<Failures> {
  const answer = await call("failures");
  needAttention.worldsAndCores = answer.stopped.length + answer.lostCores;
  updateCounter();
  return answer;
}

async function fetchQuarantine(): Promise<Quarantine> {
  const answer = await call("quarantine");
  needAttention.itemsAndPosts = answer.items.matched + answer.posts.matched;
  updateCounter();
  return answer;
}

/** The count beside the header's link. While the failures page is open, its own polls update it. */
export function failureCounter(signal: AbortSignal): HTMLElement {
  poll(signal, 1000, async () => {
    if (location.hash !== failuresLink) {
      await Promise.allSettled([fetchFailures(), fetchQuarantine()]);
    }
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
    (world) =>
      entry(
        [badge(() => "stopped"), constant(make("b", "field", world))],
        constant(reopenButton(world, refresh)),
      ),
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
 * Adds the keys. The server reports the latest failure at each place in the code, so a key is made
 * only of what identifies that place. It leaves out the world's key, the player, the text and the
 * stack's addresses.
 */
function withKeys(failures: Failure[]): KeyedFailure[] {
  const used = new Set<string>();
  return failures.map((failure) => {
    const lines = failure.stack.match(/\.go:\d+/g)?.slice(0, 6);
    let key = [kindOf(failure.world), failure.code, failure.kind, lines].join(" ");
    while (used.has(key)) key += "+";
    used.add(key);
    return { ...failure, key };
  });
}

function stackTrace(): Live<Failure> {
  const text = make("pre", "id");
  const element = make("details", {}, make("summary", {}, "Stack"), text);
  const update = (failure: Failure) => {
    element.hidden = !failure.stack;
    setText(text, failure.stack);
  };
  return [element, update];
}

const countText = (n: number) => (n === 1 ? "once," : `${count(n)} times, last`);

const failureEntry = () =>
  entry<Failure>(
    [
      badge((failure) => failure.kind),
      textField("id code", (failure) => failure.code),
      textField("id dim", (failure) => `in ${failure.world}`),
      textField("id dim", subjectOf),
    ],
    textField("dim", (failure) => `${countText(failure.count)} ${date(failure.last, "medium")}`),
    textField("long problem", (failure) => failure.text, "p"),
    textField("", (failure) => failure.outcome, "p"),
    stackTrace(),
  );

function recentPanel(): Live<Failure[]> {
  const [list, show] = entryList<KeyedFailure>(({ key }) => key, failureEntry);
  const note = make("p", "note");
  let shown: string[] = [];
  const update = (failures: Failure[]) => {
    const rows = withKeys(failures);
    if (list.querySelector("details[open]")) {
      // While a stack is open for reading, the rows keep their order and new ones go last.
      const position = ({ key }: KeyedFailure) =>
        shown.includes(key) ? shown.indexOf(key) : shown.length;
      rows.sort((a, b) => position(a) - position(b));
    }
    shown = rows.map(({ key }) => key);
    show(rows);
    setText(note, rows.length ? "" : "No game code has failed since the server started.");
  };
  return [panel("Recent failures", [], list, note), update];
}

export function failuresPage(game: Game, signal: AbortSignal): HTMLElement[] {
  const refresh = () => {
    refreshFailures();
    refreshQuarantine();
  };
  const lostCores = make("p", { className: "warning", role: "alert" });
  const listError = make("p", { className: "warning", role: "alert" });
  const [stopped, showStopped] = stoppedPanel(refresh);
  const [quarantine, showItems] = quarantinePanel(refresh);
  const [parked, showPosts] = parkedPanel(refresh);
  const [recent, showRecent] = recentPanel();

  const refreshFailures = poll(signal, pagePeriodMs, async () => {
    const answer = await fetchFailures();
    setText(lostCores, lostCoresText(answer.lostCores));
    showStopped(answer.stopped);
    showRecent(answer.failures);
  });
  // This call needs the store and the worlds to respond. It is polled separately, so that the rest
  // of the page keeps working when they do not.
  const refreshQuarantine = poll(signal, pagePeriodMs, async () => {
    try {
      const { items, posts } = await fetchQuarantine();
      setText(listError, "");
      showItems(items);
      showPosts(posts);
    } catch (error) {
      if (!(error instanceof CallError) || error.status === 0) throw error;
      setText(listError, `The quarantine and the parked posts cannot be listed: ${error.message}`);
    }
  });

  const scope = game.clustered
    ? "Parked posts are the whole cluster's. All else here is this node's alone."
    : "";
  return [lostCores, make("p", "dim", scope), stopped, listError, quarantine, parked, recent];
}
