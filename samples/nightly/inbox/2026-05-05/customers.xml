<?xml version="1.0" encoding="UTF-8"?>
<Actions>
  <Action type="CLOSE" at="2026-05-05T08:00:00"><Customer id="2"/></Action>
</Actions>
