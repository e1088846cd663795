import type { ClusterNode, World } from "./answers";
import { call } from "./api";
import { ask, button, type Live, make, panel, toast } from "./dom";
import { count } from "./format";
import { badge, fixed, table } from "./table";

// As the badges have them.
const states = { serving: "running", draining: "paused", silent: "unreachable" };

export const consoleOf = (url: string) => `${url}/orrery/admin/`;

function state(): Live<ClusterNode> {
  const [element, update] = badge<ClusterNode>((node) => node.state);
  return [
    element,
    (node) => {
      update(node);
      element.dataset.state = states[node.state];
    },
  ];
}

function drain(): void {
  const warning = "Its worlds move to the other nodes, and it takes no more until it is started again.";
  ask("Drain this node", "Drain", [make("p", {}, warning)], async () => {
    const { moved } = await call("drain");
    toast(`Drained. ${count(moved)} ${moved === 1 ? "world has" : "worlds have"} moved.`);
  });
}

/** Asks where a world is to go. */
export function move({ name: world, node: from }: World, nodes: ClusterNode[]): void {
  const others = nodes.filter((node) => node.id !== from && node.state === "serving");
  const choices = others.map((node) => new Option(`${node.id}: ${node.url}`, `${node.id}`));
  const to = make("select", {}, new Option("The least loaded", "0"), ...choices);
  ask("Move a world", "Move", [make("p", "id", world), make("label", {}, "To node", to)], async () => {
    await call("move", { world, node: Number(to.value) });
    toast(`${world} has moved.`);
  });
}

/** The nodes of the cluster. */
export function nodePanel(): Live<ClusterNode[]> {
  const address = ({ url, self }: ClusterNode) =>
    fixed(
      self ? make("span", {}, url, " ", make("span", "dim", "this node")) : make("a", { href: consoleOf(url) }, url),
    );
  const [list, show] = table<ClusterNode>({
    headings: [
      { title: "Node", text: (node) => `${node.id}` },
      { title: "Address", className: "name", cell: address },
      { title: "State", cell: state },
      { title: "Worlds", className: "number", text: (node) => count(node.worlds) },
      { title: "Players", className: "number", text: (node) => count(node.players) },
    ],
    keyOf: (node) => `${node.id}`,
    empty: "",
  });
  return [panel("Nodes", [button("Drain this node", drain)], list), (rows) => show({ rows, matched: rows.length })];
}
