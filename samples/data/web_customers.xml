<?xml version="1.0" encoding="UTF-8"?>
<Customers shop="web">
  <Customer id="7"><Name>Ash &amp; Sons</Name><Address><City>Lyon</City></Address></Customer>
  <Customer id="9"><Name>Birch</Name><Address><City>Köln</City></Address></Customer>
</Customers>
