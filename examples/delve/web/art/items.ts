import type { ItemKind } from "../delve";
import { type Sprite, sprite } from "./sprite";

const blade = (length: number, steel: string) => `..${steel[0]}. ${`.${steel}. `.repeat(length)} yyYY .bB. .yY.`;

export const items: Record<ItemKind, Sprite> = {
  dagger: sprite(blade(4, "iI")),
  sword: sprite(blade(8, "iI")),
  runeblade: sprite(blade(10, "cC")),
  potion: sprite(`
    ..bbb..
    ..iiI..
    ..iiI..
    .irrrI.
    rwrrrrR
    rrrrrrR
    rrrrrRR
    .RRRRR.`),
  bag: sprite(`
    ..b.bb.b.
    ...bbbB..
    ...yyYY..
    ..bbbbbB.
    .bbbbbbbB
    .bbbbbbbB
    .bbbbbbBB
    ..BBBBBB.`),
  book: sprite(`
    VCCCCCCC
    VCyyyyCC
    VCCCCCCC
    VCCyyCCC
    VCCCCCCC
    VCCCCCCC
    VwwwwwwW
    VVVVVVVV`),
  hat: sprite(`
    ...vv.......
    ....vvv.....
    ....vvvV....
    ...vvvvVV...
    ...yyyyYY...
    vvvvvvvvVVVV`),
  helm: sprite(`
    ...rrr....
    ..iiiiiI..
    .iwiiiiiI.
    .iiiiiiiI.
    .IIIIIIII.
    .II.......`),
  crown: sprite(`
    y..yy..y
    yy.yy.yy
    yyyrryyy
    YYYYYYYY`),
  cloak: sprite(`
    ..RyyR..
    .RrrrrR.
    .RrrrrR.
    RrrRrrrR
    RrrRrrrR
    RrrRrRrR
    RRRRRRRR`),
  gem: sprite(`
    ..cccc..
    .cwwccC.
    cwccccCC
    .CccCCC.
    ..CcCC..
    ...CC...`),
};

export const coin = sprite(".yyy. ywyyY yyYyY yyyyY .YYY.");
