<?xml version="1.0" encoding="UTF-8"?>
<Actions>
  <Action type="NEW" at="2026-05-04T06:00:00">
    <Customer id="1" tier="1"><Name>Harbour Café</Name><Address><City>Bergen</City><Country>NO</Country></Address></Customer>
  </Action>
  <Action type="NEW" at="2026-05-04T07:00:00">
    <Customer id="2" tier="2"><Name>Mill &amp; Kiln</Name><Address><City>York</City><Country>GB</Country></Address></Customer>
  </Action>
  <Action type="UPDATE" at="2026-05-04T12:00:00"><Customer id="1" tier="3"/></Action>
</Actions>
