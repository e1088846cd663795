import { call } from "./api";
import { Camera } from "./camera";
import { button, make, setText } from "./dom";
import { count } from "./format";
import { type Dot, paintDots, paintPlayerView, paintSectors, paintWalls } from "./paint";
import type { Box, Kind, Walls, WorldReport } from "./responses";

/** How long a dot takes to move to its position in a new report. */
const glideMs = 220;

export interface MapEvents {
  pick(entity: number): void;
  /** The user has moved the camera, so the last report may not cover the view. */
  moved(): void;
}

/** A map of a world's entities, sectors and walls, which can be dragged, zoomed and clicked. */
export class WorldMap {
  readonly element: HTMLElement;
  selected = 0;
  #world: string;
  #kind: Kind;
  #canvas = make("canvas", { role: "img", ariaLabel: "Map of the world" });
  #caption = make("p", "caption");
  #pointer = make("p", "pointer");
  #camera = new Camera(this.#canvas);
  #report: WorldReport | undefined;
  #reportAt = 0;
  #previousPositions = new Map<number, [number, number]>();
  #dots: Dot[] = [];
  #walls: Walls | null = null;
  /** The area that the walls were last requested for. */
  #wallsArea: Box | undefined;
  #drawPending = false;

  constructor(world: string, kind: Kind, events: MapEvents) {
    this.#world = world;
    this.#kind = kind;
    const cameraAction = (change: () => void) => () => {
      change();
      events.moved();
      this.redraw();
    };
    const tools = Object.entries({
      "+": () => this.#camera.zoom(1.6),
      "−": () => this.#camera.zoom(1 / 1.6),
      Fit: () => this.#camera.resetFit(),
    }).map(([label, change]) => button(label, cameraAction(change)));
    this.element = make(
      "div",
      "map",
      this.#canvas,
      make("span", "tools", ...tools),
      this.#caption,
      this.#pointer,
    );
    new ResizeObserver(() => this.redraw()).observe(this.#canvas);
    this.#listen(events);
  }

  /** The area that the next report should cover, or null for the whole world. */
  get view(): Box | null {
    return this.#camera.fitting ? null : this.#camera.view(0.1);
  }

  show(report: WorldReport): void {
    const { bounds, dots, inView, square } = report.chart;
    this.#previousPositions = new Map(this.#report?.chart.dots.map(([id, x, y]) => [id, [x, y]]));
    this.#report = report;
    this.#reportAt = performance.now();
    this.#camera.fit(bounds ?? [0, 0, 0, 0], this.#kind.sectorSize * 2);
    const shown =
      dots.length < inView
        ? `${count(dots.length)} of ${count(inView)} drawn`
        : `${count(inView)} in view`;
    const sectors = square / this.#kind.sectorSize;
    const grid =
      sectors > 1 ? `a square is ${sectors} × ${sectors} sectors` : `a sector is ${square} wide`;
    setText(this.#caption, bounds ? `${shown} · ${grid}` : "Nothing here has a position");
    this.#fetchWalls();
    this.redraw();
  }

  redraw(): void {
    if (!this.#drawPending) requestAnimationFrame(() => this.#draw());
    this.#drawPending = true;
  }

  /**
   * Fetches the walls of an area larger than the view. It fetches again only when the view has left
   * that area or has become much smaller.
   */
  #fetchWalls(): void {
    const [left, top, right, bottom] = this.#camera.view();
    const [l, t, r, b] = this.#wallsArea ?? [0, 0, 0, 0];
    const covered = l <= left && t <= top && r >= right && b >= bottom;
    if (covered && r - l < 6 * (right - left)) return;
    const view = this.#camera.view(0.5);
    this.#wallsArea = view;
    call("walls", { world: this.#world, view }).then(
      (walls) => {
        if (this.#wallsArea === view) this.#walls = walls;
      },
      () => {
        this.#wallsArea = undefined;
      },
    );
  }

  #draw(): void {
    this.#drawPending = false;
    const canvas = this.#canvas;
    const camera = this.#camera;
    const report = this.#report;
    const pen = canvas.getContext("2d");
    if (!pen || !report) return;
    // Setting the size also clears the canvas.
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui";
    const remaining = Math.max(0, 1 - (performance.now() - this.#reportAt) / glideMs);
    let gliding = false;
    this.#dots = report.chart.dots.map(([id, toX, toY, sort]) => {
      const [fromX, fromY] = this.#previousPositions.get(id) ?? [toX, toY];
      gliding ||= remaining * Math.hypot(toX - fromX, toY - fromY) * camera.scale > 1;
      const [x, y] = camera.toScreen(
        toX + (fromX - toX) * remaining,
        toY + (fromY - toY) * remaining,
      );
      return { id, x, y, sort, player: report.players[id] };
    });
    if (this.#walls) paintWalls(pen, camera, this.#walls);
    paintSectors(pen, camera, report.chart);
    paintDots(pen, this.#dots, this.selected);
    const player = this.#dots.find((dot) => dot.id === this.selected && dot.player !== undefined);
    if (player && this.#kind.side) paintPlayerView(pen, camera, player, this.#kind);
    if (gliding) this.redraw();
  }

  #dotAt({ offsetX, offsetY }: MouseEvent): Dot | undefined {
    const distance = (dot: Dot) => Math.hypot(dot.x - offsetX, dot.y - offsetY);
    return this.#dots
      .filter((dot) => distance(dot) < 14)
      .sort((a, b) => distance(a) - distance(b))[0];
  }

  #listen(events: MapEvents): void {
    const canvas = this.#canvas;
    let drag: { x: number; y: number; dragged: boolean } | undefined;
    canvas.onpointerdown = (event) => {
      drag = { x: event.offsetX, y: event.offsetY, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const { offsetX: x, offsetY: y } = event;
      if (drag && (drag.dragged || Math.hypot(x - drag.x, y - drag.y) > 4)) {
        this.#camera.pan(x - drag.x, y - drag.y);
        drag = { x, y, dragged: true };
        this.redraw();
      }
      const dot = this.#dotAt(event);
      canvas.style.cursor = dot ? "pointer" : "";
      const coordinates = this.#camera.toWorld(x, y).map(Math.round).join(", ");
      setText(this.#pointer, dot ? `#${dot.id} · ${coordinates}` : coordinates);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      const dot = this.#dotAt(event);
      if (drag?.dragged) events.moved();
      else if (drag && dot) events.pick(dot.id);
      drag = undefined;
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.#camera.zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
      this.redraw();
    };
  }
}
