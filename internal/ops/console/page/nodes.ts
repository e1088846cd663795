import { call } from "./api";
import { button, confirmDialog, type Live, make, panel, toast } from "./dom";
import { count } from "./format";
import type { ClusterNode, World } from "./responses";
import { badge, constant, table } from "./table";

/** A node's badge borrows the colour of a world's state. */
const badgeStyles = { serving: "running", draining: "paused", silent: "unreachable" };

export const consoleAddress = (url: string) => `${url}/orrery/admin/`;

function stateBadge(): Live<ClusterNode> {
  const [element, update] = badge<ClusterNode>((node) => node.state);
  return [
    element,
    (node) => {
      update(node);
      element.dataset.state = badgeStyles[node.state];
    },
  ];
}

function drainDialog(): void {
  const warning =
    "Its worlds move to the other nodes, and it takes no more until it is started again.";
  confirmDialog("Drain this node", "Drain", [make("p", {}, warning)], async () => {
    const { moved } = await call("drain");
    toast(`Drained. ${count(moved)} ${moved === 1 ? "world has" : "worlds have"} moved.`);
  });
}

/** Asks which node a world should move to, and moves it. */
export function moveDialog({ name: world, node: from }: World, nodes: ClusterNode[]): void {
  const others = nodes.filter((node) => node.id !== from && node.state === "serving");
  const choices = others.map((node) => new Option(`${node.id}: ${node.url}`, `${node.id}`));
  const to = make("select", {}, new Option("The least loaded", "0"), ...choices);
  confirmDialog(
    "Move a world",
    "Move",
    [make("p", "id", world), make("label", {}, "To node", to)],
    async () => {
      await call("move", { world, node: Number(to.value) });
      toast(`${world} has moved.`);
    },
  );
}

/** The panel that lists the cluster's nodes. */
export function nodePanel(): Live<ClusterNode[]> {
  const address = ({ url, self }: ClusterNode) =>
    constant(
      self
        ? make("span", {}, url, " ", make("span", "dim", "this node"))
        : make("a", { href: consoleAddress(url) }, url),
    );
  const [list, show] = table<ClusterNode>({
    columns: [
      { title: "Node", text: (node) => `${node.id}` },
      { title: "Address", className: "name", cell: address },
      { title: "State", cell: stateBadge },
      { title: "Worlds", className: "number", text: (node) => count(node.worlds) },
      { title: "Players", className: "number", text: (node) => count(node.players) },
    ],
    keyOf: (node) => `${node.id}`,
    empty: "",
  });
  return [
    panel("Nodes", [button("Drain this node", drainDialog)], list),
    (rows) => show({ rows, matched: rows.length }),
  ];
}
