import type { Components } from "../game.gen";
import { type Sprite, sprite } from "./sprite";

const skeleton = `
  ..wwwwww....i
  .wwwwwwww...i
  .wwkkwkkw...i
  .Wwkrwkrw...i
  .Wwwwkwww...i
  ..WwWwWw....I
  ....WW.....YYY
  .wWwwwwWwwwwB
  .w.WkkW......
  .W.wwww......
  ...RRRR......`;

const wraith = `
  ....vvvv....
  ...vvvvvv...
  ..vvkkkkvv..
  ..vkkckckv..
  ..Vkkckckv..
  ..VvkkkkvV..
  .VVvvvvvvvv.
  VVVvvyyvvvvv
  cVVvvvvvvVvc
  .VVVvvvvvV..
  .VVVvVvvVV..`;

const golem = `
  ........y..yy..y........
  ........yyyrryyy........
  ........YYYYYYYY........
  .......nnnnnnnnnn.......
  .......nkkknnkkkn.......
  ..gGnn.nkoonnookn.nnnn..
  .gGnnnnNnnnnnnnnNnnnnGg.
  .nnnnnnNNnkkkknNNnnnnnG.
  nnnnnnNnNNNNNNNNnNnnnnnn
  NnnnnNnnnnnnnnnnnnNnnnnN
  .NNNNNnnnnnoonnnnnNNNNN.
  .nnnN.NnnnoyyonnnN.Nnnn.
  .nnnN.NnnnoyyonnnN.Nnnn.
  .NNNN.NGnnnoonnnnN.NNNN.
  nnnnnn.NGnnnonnnN.nnnnnn
  nnnnnN.NNnnnnonNN.Nnnnnn
  NnNnNN.NNNNNNNNNN.NNnNnN
  .NNNN..nnnN..Nnnn..NNNN.`;

/** Each monster's frames. */
export const monsters: Record<Components["monster"]["kind"], Sprite[]> = {
  slime: [
    sprite(`
      ....gggg....
      ..gggggggg..
      .ggwwgggggg.
      .gwgggggggg.
      gggggkggkggg
      gggggkggkggg
      Gggggggggggg
      GGgggggggggG
      .GGGGGGGGGG.`),
    sprite(`
      ....gggggg....
      ..ggwwgggggg..
      .ggwggggggggg.
      ggggggkggkgggg
      GgggggkggkgggG
      GGggggggggggGG
      .GGGGGGGGGGGG.`),
  ],
  bat: [
    sprite(`
      R..............R
      RR....N..N....RR
      RrR...NNNN...RrR
      RrrRRNyNNyNRRrrR
      .RrrRNNNNNNRrrR.
      .R.R.NNwwNN.R.R.
      ......NNNN......`),
    sprite(`
      ......N..N......
      ......NNNN......
      ...RRNyNNyNRR...
      ..RrrNNNNNNrrR..
      .RrrRNNwwNNRrrR.
      .RrR..NNNN..RrR.
      .R............R.`),
  ],
  skeleton: [sprite(`${skeleton} ...w..w ..ww..ww`), sprite(`${skeleton} ..w....w .ww.....`)],
  wraith: [sprite(`${wraith} .VV.VVV.VV. .V...V...V.`), sprite(`${wraith} ..VVV.VVV.. ...V...V...`)],
  golem: [
    sprite(`${golem} .......nnnN..Nnnn ......NNNNN..NNNNN`),
    sprite(`${golem} ......NNNNN..Nnnn .............NNNNN`),
  ],
};
