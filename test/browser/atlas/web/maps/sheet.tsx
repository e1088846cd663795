<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="sheet" tilewidth="16" tileheight="16" spacing="2" margin="1" tilecount="4" columns="2">
 <image source="../art/sheet.png" trans="ff00ff" width="36" height="36"/>
 <tile id="3">
  <animation>
   <frame tileid="3" duration="100"/>
   <frame tileid="2" duration="300"/>
  </animation>
 </tile>
</tileset>
