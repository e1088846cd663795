import { sprite } from "./sprite";

const chestBody = `
  YYYYYYyyYYYYYY
  yBbbbbykbbbbBY
  yBbbbbyybbbbBY
  yBBBBBBBBBBBBY
  YYYYYYYYYYYYYY`;

export const chest = {
  shut: sprite(`
    .yybbbbbbbbyy.
    yybbbbbbbbbbyY
    yybbbbbbbbbbyY
    yBBBBBBBBBBBBY ${chestBody}`),
  open: sprite(`
    .YYYYYYYYYYYY.
    .YBBBBBBBBBBY.
    .YBBBBBBBBBBY.
    .YYYYYYYYYYYY.
    ykkkkkkkkkkkkY
    ykkkkkkkkkkkkY ${chestBody}`),
};

const leverBase = "...nnnkknnn... ..nnnnnnnnnN.. ..NNNNNNNNNN..";

export const lever = {
  shut: sprite(`.rr rrrR .RRi ...iI ....iI .....iI ${leverBase}`),
  open: sprite(`...........gg ..........gggG ..........iGG .........iI ........iI .......iI ${leverBase}`),
};

export const sconce = sprite("NnnN .bB. .bB. .NN.");

export const hearth = sprite(`
  ...BbB..BbB...
  .nnbbBBBBbbnn.
  nnNBbbbbbbBNnn
  .NnnNnnNnnNnN.`);

export const flames = [
  sprite("..o.. ..oo. .ooo. .oyoo ooyyo oywyo .oyo."),
  sprite("...o. ..o.. .oo.. ooyo. oyyoo oywyo .oyo."),
  sprite(".o... .oo.. .ooo. .oyo. oyyyo oywyo .oyo."),
];
