const game = process.env.GAME ?? "http://127.0.0.1:7777";

export default {
  server: { proxy: { "/orrery/": { target: game, ws: true }, "/maps/": { target: game } } },
};
