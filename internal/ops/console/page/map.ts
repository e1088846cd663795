import type { Box, Kind, Survey, Walls } from "./answers";
import { call } from "./api";
import { Camera } from "./camera";
import { button, make, setText } from "./dom";
import { count } from "./format";
import { type Dot, paintDots, paintSectors, paintSight, paintWalls } from "./paint";

/** How long a dot takes to glide to where a new survey has it, in milliseconds. */
const glide = 220;

export interface MapEvents {
  pick(entity: number): void;
  /** The view has changed, so the last survey may not cover it. */
  moved(): void;
}

/** A world's entities, sectors and walls, to be dragged, zoomed and clicked. */
export class WorldMap {
  readonly element: HTMLElement;
  selected = 0;
  #world: string;
  #kind: Kind;
  #canvas = make("canvas", { role: "img", ariaLabel: "Map of the world" });
  #caption = make("p", "caption");
  #pointer = make("p", "pointer");
  #camera = new Camera(this.#canvas);
  #survey: Survey | undefined;
  #arrived = 0;
  #before = new Map<number, [number, number]>();
  #dots: Dot[] = [];
  #walls: Walls | null = null;
  #wallsCover: Box | undefined;
  #due = false;

  constructor(world: string, kind: Kind, events: MapEvents) {
    [this.#world, this.#kind] = [world, kind];
    const steer = (change: () => void) => () => {
      change();
      events.moved();
      this.redraw();
    };
    const tools = Object.entries({
      "+": () => this.#camera.zoom(1.6),
      "−": () => this.#camera.zoom(1 / 1.6),
      Fit: () => this.#camera.fitAfresh(),
    }).map(([label, change]) => button(label, steer(change)));
    this.element = make("div", "map", this.#canvas, make("span", "tools", ...tools), this.#caption, this.#pointer);
    new ResizeObserver(() => this.redraw()).observe(this.#canvas);
    this.#listen(events);
  }

  /** What the next survey should cover, or null for everything. */
  get view(): Box | null {
    return this.#camera.fitting ? null : this.#camera.view(0.1);
  }

  show(survey: Survey): void {
    const { bounds, dots, inView, square } = survey.chart;
    this.#before = new Map(this.#survey?.chart.dots.map(([id, x, y]) => [id, [x, y]]));
    [this.#survey, this.#arrived] = [survey, performance.now()];
    this.#camera.fit(bounds ?? [0, 0, 0, 0], this.#kind.sectorSize * 2);
    const shown = dots.length < inView ? `${count(dots.length)} of ${count(inView)} drawn` : `${count(inView)} in view`;
    const sectors = square / this.#kind.sectorSize;
    const grid = sectors > 1 ? `a square is ${sectors} × ${sectors} sectors` : `a sector is ${square} wide`;
    setText(this.#caption, bounds ? `${shown} · ${grid}` : "Nothing here has a position");
    this.#fetchWalls();
    this.redraw();
  }

  redraw(): void {
    if (!this.#due) requestAnimationFrame(() => this.#draw());
    this.#due = true;
  }

  /** Asks for more than the view, and again when the view has left that or become much smaller. */
  #fetchWalls(): void {
    const [left, top, right, bottom] = this.#camera.view();
    const [l, t, r, b] = this.#wallsCover ?? [0, 0, 0, 0];
    if (l <= left && t <= top && r >= right && b >= bottom && r - l < 6 * (right - left)) return;
    const view = this.#camera.view(0.5);
    this.#wallsCover = view;
    call("walls", { world: this.#world, view }).then(
      (walls) => {
        if (this.#wallsCover === view) this.#walls = walls;
      },
      () => {
        this.#wallsCover = undefined;
      },
    );
  }

  #draw(): void {
    this.#due = false;
    const [canvas, camera, survey] = [this.#canvas, this.#camera, this.#survey];
    const pen = canvas.getContext("2d");
    if (!pen || !survey) return;
    canvas.width = canvas.clientWidth * devicePixelRatio; // which clears it
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui";
    const remaining = Math.max(0, 1 - (performance.now() - this.#arrived) / glide);
    let gliding = false;
    this.#dots = survey.chart.dots.map(([id, toX, toY, sort]) => {
      const [fromX, fromY] = this.#before.get(id) ?? [toX, toY];
      gliding ||= remaining * Math.hypot(toX - fromX, toY - fromY) * camera.scale > 1;
      const [x, y] = camera.toScreen(toX + (fromX - toX) * remaining, toY + (fromY - toY) * remaining);
      return { id, x, y, sort, player: survey.players[id] };
    });
    if (this.#walls) paintWalls(pen, camera, this.#walls);
    paintSectors(pen, camera, survey.chart);
    paintDots(pen, this.#dots, this.selected);
    const player = this.#dots.find((dot) => dot.id === this.selected && dot.player !== undefined);
    if (player && this.#kind.side) paintSight(pen, camera, player, this.#kind);
    if (gliding) this.redraw();
  }

  #dotAt({ offsetX, offsetY }: MouseEvent): Dot | undefined {
    const gap = (dot: Dot) => Math.hypot(dot.x - offsetX, dot.y - offsetY);
    return this.#dots.filter((dot) => gap(dot) < 14).sort((a, b) => gap(a) - gap(b))[0];
  }

  #listen(events: MapEvents): void {
    const canvas = this.#canvas;
    let grip: { x: number; y: number; dragged: boolean } | undefined;
    canvas.onpointerdown = (event) => {
      grip = { x: event.offsetX, y: event.offsetY, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const { offsetX: x, offsetY: y } = event;
      if (grip && (grip.dragged || Math.hypot(x - grip.x, y - grip.y) > 4)) {
        this.#camera.pan(x - grip.x, y - grip.y);
        grip = { x, y, dragged: true };
        this.redraw();
      }
      const dot = this.#dotAt(event);
      canvas.style.cursor = dot ? "pointer" : "";
      setText(this.#pointer, `${dot ? `#${dot.id} · ` : ""}${this.#camera.toWorld(x, y).map(Math.round).join(", ")}`);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      const dot = this.#dotAt(event);
      if (grip?.dragged) events.moved();
      else if (grip && dot) events.pick(dot.id);
      grip = undefined;
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.#camera.zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
      this.redraw();
    };
  }
}
