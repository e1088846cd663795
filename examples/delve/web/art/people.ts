import { type Sprite, sprite } from "./sprite";

// h is hair and t is tunic. Everyone faces right.
const body = `
  ..hhhhhh..
  .hhhhhhhh.
  .hhhhshhh.
  .hhsksskS.
  .hsskssks.
  ..Ssssss..
  ..TttttT..
  .tTtttttt.
  .sTtttttS.
  ..BByyBB..
  ..Tttttt..`;
const legs = ["..NN..NN.. ..BB..BB..", ".NN....NN. .BB.......", "...NNNN... ....BB....", ".NN....NN. .......BB."];

/** A person's frames: standing, and then three of walking. */
function person(t: string, T: string, h: string): Sprite[] {
  return legs.map((pair) => sprite(`${body} ${pair}`, { t, T, h }));
}

/** By `hero.colour`. */
export const heroes = [
  person("#e0484f", "#9e2c44", "#4a2f2a"),
  person("#f0a83c", "#b86a28", "#35304a"),
  person("#52c46e", "#2c8050", "#c8642e"),
  person("#3cc4c0", "#22808e", "#f0d27a"),
  person("#4f8cf0", "#3152a8", "#8a5230"),
  person("#a56ee8", "#663fa6", "#e8e2ee"),
  person("#f283b0", "#b04a7e", "#5a3440"),
  person("#b4bccc", "#747c98", "#a8402e"),
];

export const residents = {
  keeper: [person("#f0e4c8", "#b09a74", "#b8502c")],
  warden: [person("#5a62a0", "#383e70", "#d8d8e0")],
  villager: [
    person("#c49a5c", "#8a6438", "#50382c"),
    person("#8aa060", "#587040", "#e0c070"),
    person("#b07a88", "#7c4c60", "#2e2838"),
    person("#7c9cb0", "#506880", "#c06a38"),
  ],
};
